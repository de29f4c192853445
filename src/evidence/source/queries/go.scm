; The testing package, and testify's suites.

[(identifier) (type_identifier) (field_identifier) (package_identifier)] @word

(package_clause (package_identifier) @package)
(import_spec !name path: (_) @import.module)
(import_spec name: (package_identifier) @import.alias path: (_) @import.module)

; Tests

(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [(type_identifier) @owner (pointer_type (_) @owner)]))
  name: (_) @name) @function

(function_declaration name: (_) @_name (#match? @_name "^(Test|Example|Fuzz|Benchmark)([^a-z]|$)")) @test
(method_declaration name: (_) @_name (#match? @_name "^Test([^a-z]|$)")) @test

(call_expression
  function: (selector_expression field: (_) @_method)
  arguments: (argument_list . (_) @title . (func_literal) .)
  (#eq? @_method "Run")) @test

; Set-up

(function_declaration name: (_) @_name (#any-of? @_name "TestMain" "init")) @setup
(method_declaration
  name: (_) @_name
  (#match? @_name "^((Setup|TearDown)(Suite|Test|SubTest)|(Before|After)Test)$")) @setup

; State

(source_file (var_declaration (var_spec (identifier) @name)) @variable)
(source_file (var_declaration (var_spec_list (var_spec (identifier) @name) @variable)))
(source_file (const_declaration (const_spec (identifier) @name) @constant))

; A local variable hides its namesake in the package.
(short_var_declaration left: (expression_list (identifier) @name)) @field
