; xUnit, NUnit and MSTest.

[(identifier) "this"] @word

(file_scoped_namespace_declaration name: (_) @package)
(namespace_declaration name: (_) @name) @namespace
(using_directive !name [(identifier) (qualified_name)] @import.name) @import.all
(using_directive name: (_) @import.alias (qualified_name) @import.name)

; Classes

(class_declaration name: (identifier) @name body: (declaration_list) @body) @scope
(record_declaration name: (identifier) @name body: (declaration_list) @body) @scope
(class_declaration name: (identifier) @name !body) @scope

(class_declaration (base_list [(identifier) (qualified_name) (generic_name)] @base)) @scope

; IClassFixture<T>, ICollectionFixture<T>, or a base class that passes T on to one.
(class_declaration (base_list (generic_name (type_argument_list (_) @uses)))) @scope

(class_declaration
  (attribute_list (attribute
    name: (identifier) @_attribute
    (attribute_argument_list . (attribute_argument [
      (string_literal) @uses
      (member_access_expression expression: (identifier) @uses)
      (invocation_expression (argument_list (argument) @uses))
      (typeof_expression (_) @uses)]))))
  (#eq? @_attribute "Collection")) @scope

(class_declaration
  (attribute_list (attribute
    name: (identifier) @_attribute
    (attribute_argument_list . (attribute_argument (string_literal) @alias))))
  (#eq? @_attribute "CollectionDefinition")) @scope

((class_declaration (attribute_list (attribute name: (identifier) @alias))) @scope (#eq? @alias "SetUpFixture"))

; Tests

(method_declaration name: (identifier) @name) @function
(method_declaration (parameter_list (parameter) @parameter)) @function

(method_declaration
  (attribute_list (attribute name: (_) @_attribute))
  (#match? @_attribute "(Fact|Theory|Test|TestCase|TestCaseSource|TestMethod)(Attribute)?$")) @test

(method_declaration
  (attribute_list (attribute (attribute_argument_list (attribute_argument (identifier) @_key (string_literal) @title))))
  (#any-of? @_key "DisplayName" "TestName")) @function

(method_declaration
  (attribute_list (attribute
    name: (identifier) @_attribute
    (attribute_argument_list . (attribute_argument (string_literal) @title))))
  (#eq? @_attribute "TestMethod")) @test

; Set-up

(constructor_declaration) @setup

(method_declaration
  name: (identifier) @_name
  (#any-of? @_name "InitializeAsync" "Dispose" "DisposeAsync" "ConfigureWebHost")) @setup

(method_declaration
  (attribute_list (attribute name: (_) @_attribute))
  (#match? @_attribute "(SetUp|TearDown|(Test|Class|Assembly)(Initialize|Cleanup))(Attribute)?$")) @setup

; State

(field_declaration (variable_declaration (variable_declarator name: (identifier) @name))) @field
(property_declaration name: (identifier) @name) @field

((field_declaration (modifier) @_modifier) @constant (#any-of? @_modifier "static" "const"))
((property_declaration (modifier) @_modifier) @variable (#eq? @_modifier "static"))

((field_declaration (modifier) @_modifier) @static @_field
  (#eq? @_modifier "static")
  (#not-match? @_field "readonly (string|bool|int|long|double|decimal|TimeSpan|Regex|ILog\\w*) "))

((property_declaration (modifier) @_modifier (accessor_list)) @static (#eq? @_modifier "static"))
