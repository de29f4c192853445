; JUnit 3, 4 and 5, and TestNG.

[(identifier) (type_identifier) (this)] @word

(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration (scoped_identifier) @import.name .)
(import_declaration [(identifier) (scoped_identifier)] @import.name (asterisk) @import.all)

; Classes

(class_declaration name: (_) @name body: (_) @body) @scope
(interface_declaration name: (_) @name body: (_) @body) @scope
(enum_declaration name: (_) @name body: (_) @body) @scope
(record_declaration name: (_) @name body: (_) @body) @scope

(class_declaration (superclass (_) @base)) @scope
(class_declaration (super_interfaces (type_list (_) @base))) @scope
(interface_declaration (extends_interfaces (type_list (_) @base))) @scope

(class_declaration
  (modifiers (annotation name: (_) @_annotation (annotation_argument_list (string_literal) @title)))
  (#eq? @_annotation "DisplayName")) @scope

(class_declaration
  (modifiers (annotation
    name: (_) @_annotation
    (annotation_argument_list [(class_literal (_) @uses) (element_value_array_initializer (class_literal (_) @uses))])))
  (#any-of? @_annotation "ExtendWith" "RunWith" "Listeners")) @scope

; Tests

(method_declaration name: (_) @name) @function
(method_declaration (formal_parameters (formal_parameter) @parameter)) @function

(method_declaration
  (modifiers (_ name: (_) @_annotation))
  (#match? @_annotation "(Test|TestFactory|TestTemplate|Theory|Property)$")) @test

(method_declaration
  type: (void_type) name: (_) @_name parameters: (_) @_parameters
  (#match? @_name "^test") (#eq? @_parameters "()")) @test

(method_declaration
  (modifiers (annotation name: (_) @_annotation (annotation_argument_list (string_literal) @title)))
  (#eq? @_annotation "DisplayName")) @function

(method_declaration
  (modifiers (annotation
    name: (_) @_annotation
    (annotation_argument_list (element_value_pair key: (_) @_key value: (string_literal) @title))))
  (#any-of? @_annotation "ParameterizedTest" "RepeatedTest") (#eq? @_key "name")) @test

; Gradle reports an invocation by its default title alone.
((method_declaration (modifiers (marker_annotation name: (_) @_annotation))) @test
  (#eq? @_annotation "ParameterizedTest") (#set! title "[{index}] {arguments}"))
((method_declaration (modifiers (annotation name: (_) @_annotation))) @test
  (#eq? @_annotation "RepeatedTest") (#set! title "repetition {current} of {total}"))

(method_declaration
  (modifiers (annotation
    name: (_) @_annotation
    (annotation_argument_list [(string_literal) @uses (class_literal (_) @uses)])))
  (#any-of? @_annotation "MethodSource" "FieldSource" "ArgumentsSource" "ExtendWith")) @function

; Set-up

(method_declaration
  (modifiers (_ name: (_) @_annotation))
  (#match? @_annotation "(^|\\.)(Before|After)(Each|All|Class|Method|Suite|Test|Groups)?$")) @setup

; JUnit 3's hooks, and those of rules and extensions.
(method_declaration
  name: (_) @_name
  (#match? @_name "^(setUp|tearDown|starting|finished|(before|after)(Each|All|TestExecution)?)$")) @setup

[(constructor_declaration) (static_initializer)] @setup
(class_body (block) @setup)

(field_declaration
  (modifiers (_ name: (_) @_annotation)) type: (_) @uses
  (#any-of? @_annotation "Rule" "ClassRule" "RegisterExtension" "Container")) @setup

; State

(field_declaration (variable_declarator name: (_) @name)) @field
(constant_declaration (variable_declarator name: (_) @name)) @constant
(field_declaration (modifiers "static")) @constant
((field_declaration (modifiers "static") @_modifiers) @static (#not-match? @_modifiers "final"))
(field_declaration
  (modifiers "static") type: (_) @_type
  (#not-match? @_type "^(String|Logger|Log|Pattern|Duration|boolean|byte|char|short|int|long|float|double)$")) @static
