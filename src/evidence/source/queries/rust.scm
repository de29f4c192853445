; The built-in harness, and attribute macros such as tokio's and rstest's.

[(identifier) (type_identifier) (field_identifier) (self) (super) (crate)] @word
[(attribute_item) (line_comment)] @lead

(use_declaration argument: (scoped_identifier) @import.name)
(use_declaration argument: (use_as_clause path: (_) @import.name alias: (_) @import.alias))
(use_declaration argument: (use_wildcard (_) @import.name) @import.all)
(use_declaration argument: (scoped_use_list
  path: (_) @import.name
  list: (use_list [
    (identifier) @import.name
    (scoped_identifier) @import.name
    (self)
    (use_as_clause path: (_) @import.name alias: (_) @import.alias)
    (use_wildcard (_)? @import.name) @import.all
    (scoped_use_list path: (_) @import.name list: (use_list (identifier) @import.name))])))

(mod_item name: (_) @name body: (_)) @scope
(impl_item type: [(type_identifier) @name (generic_type type: (_) @name)] body: (_) @body) @scope

; Tests

(function_item name: (_) @name) @function
(function_item (parameters (parameter pattern: (identifier) @uses))) @function

((attribute_item (attribute . (_) @_attribute)) @lead.test
  (#match? @_attribute "(^|::|_)(test|rstest|test_case|test_matrix|quickcheck|proptest)$"))

; Set-up

((attribute_item (attribute . (_) @_attribute)) @lead.fixture (#match? @_attribute "(^|::)fixture$"))
((attribute_item (attribute . (_) @_attribute)) @lead.setup (#match? @_attribute "(^|::)[cd]tor$"))
(impl_item (declaration_list (function_item name: (_) @_name) @setup) (#eq? @_name "drop"))

; State

(static_item name: (_) @name) @variable
(const_item name: (_) @name) @constant

(macro_invocation
  macro: (_) @_macro
  (token_tree (identifier) @name . ":")
  (#match? @_macro "(^|::)(thread_local|lazy_static)$")) @variable
