; JUnit 4 and 5, kotlin.test and Kotest.

[(identifier) (this_expression)] @word

(package_header (qualified_identifier) @package)
((import (qualified_identifier) @import.name .) @_import (#not-match? @_import "\\*"))
(import (qualified_identifier) @import.name (identifier) @import.alias)
(import (qualified_identifier) @import.name "*" @import.all)

; Classes. A companion's members count as its class's own.

(class_declaration name: (identifier) @name) @scope
(class_declaration (class_body) @body) @scope
(class_declaration
  (delegation_specifiers (delegation_specifier (constructor_invocation (value_arguments (value_argument (lambda_literal) @body)))))) @scope
(object_declaration name: (identifier) @name (class_body) @body) @scope

(class_declaration
  (delegation_specifiers (delegation_specifier [(user_type) @base (constructor_invocation (user_type) @base)]))) @scope

(class_declaration
  (modifiers (annotation (constructor_invocation
    (user_type) @_annotation
    (value_arguments (value_argument [(string_literal) @title (navigation_expression . (identifier) @uses)])))))
  (#any-of? @_annotation "DisplayName" "ExtendWith" "RunWith")) @scope

; Tests

(function_declaration name: (identifier) @name) @function
(function_declaration (function_value_parameters (parameter) @parameter)) @function

(function_declaration
  (modifiers (annotation) @_annotation)
  (#match? @_annotation "^@[\\w.]*(Test|TestFactory|TestTemplate)\\b")) @test

(function_declaration
  (modifiers (annotation (constructor_invocation (value_arguments (value_argument (string_literal) @title)))) @_annotation)
  (#match? @_annotation "^@(DisplayName|ParameterizedTest|RepeatedTest)\\b")) @function

; Gradle reports an invocation by its default title alone.
((function_declaration (modifiers (annotation) @_annotation)) @test
  (#eq? @_annotation "@ParameterizedTest") (#set! title "[{index}] {arguments}"))

(function_declaration
  (modifiers (annotation (constructor_invocation (value_arguments (value_argument (string_literal) @uses)))) @_annotation)
  (#match? @_annotation "^@MethodSource\\b")) @function

(call_expression . (string_literal) @title (annotated_lambda)) @test

(call_expression
  (call_expression . (identifier) @_callee (value_arguments . (value_argument (string_literal) @title)))
  (annotated_lambda)
  (#any-of? @_callee "test" "it" "should" "expect" "scenario")) @test

(call_expression
  (call_expression . (identifier) @_callee (value_arguments . (value_argument (string_literal) @title)))
  (annotated_lambda)
  (#any-of? @_callee "describe" "context" "feature")) @scope

; Set-up

(function_declaration
  (modifiers (annotation) @_annotation)
  (#match? @_annotation "^@([\\w.]+\\.)?(Before|After)(Each|All|Class|Method|Test)?\\b")) @setup

(function_declaration
  name: (identifier) @_name
  (#match? @_name "^(setUp|tearDown|starting|finished|(before|after)(Each|All|Test|Spec)?)$")) @setup

(call_expression
  . (identifier) @_callee (annotated_lambda)
  (#match? @_callee "^(before|after)(Each|Any|Test|Spec|Container)$")) @setup

(anonymous_initializer) @setup

(property_declaration
  (modifiers (annotation) @_annotation)
  (#match? @_annotation "(Rule|RegisterExtension|Container)$")) @setup

; State

(property_declaration (variable_declaration (identifier) @name)) @field
(source_file (property_declaration) @variable)

((property_declaration (modifiers) @_modifiers) @constant (#match? @_modifiers "const$"))
((companion_object (class_body (property_declaration) @static @_property)) (#not-match? @_property "^(\\w+ )?const "))
((object_declaration (class_body (property_declaration) @static @_property)) (#not-match? @_property "^(\\w+ )?const "))
