; pytest and unittest.

(identifier) @word
(decorator) @lead

(import_statement name: (dotted_name) @import.module)
(import_statement (aliased_import name: (_) @import.module alias: (_) @import.alias))
(import_from_statement module_name: (_) @import.module name: (dotted_name) @import.name)
(import_from_statement module_name: (_) @import.module (aliased_import name: (_) @import.name alias: (_) @import.alias))
(import_from_statement module_name: (_) @import.module (wildcard_import) @import.all)

(assignment
  left: (identifier) @_name @import.all
  right: [(string) @import.module (list (string) @import.module) (tuple (string) @import.module)]
  (#eq? @_name "pytest_plugins"))

; Classes

(class_definition name: (_) @name ":" @body) @scope
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base)) @scope

; Tests

(function_definition name: (_) @name) @function
(function_definition name: (_) @_name (#match? @_name "^test")) @test

; Any parameter may ask for a fixture.
(function_definition (parameters [(identifier) @uses (typed_parameter . (identifier) @uses)])) @function

(decorated_definition
  (decorator (call function: (_) @_mark (argument_list (string) @uses)))
  definition: [(function_definition) @function (class_definition) @scope]
  (#match? @_mark "usefixtures$"))

(expression_statement
  (assignment
    left: (identifier) @_name
    right: [(call (argument_list (string) @uses)) (list (call (argument_list (string) @uses)))])
  (#eq? @_name "pytestmark")) @setup

; Set-up

(decorated_definition
  (decorator) @_decorator definition: (function_definition) @fixture
  (#match? @_decorator "^@[\\w.]*fixture\\b"))

(decorated_definition
  (decorator (call (argument_list (keyword_argument name: (_) @_key value: (string) @alias)))) @_decorator
  definition: (function_definition) @fixture
  (#match? @_decorator "^@[\\w.]*fixture\\b") (#eq? @_key "name"))

(decorated_definition
  (decorator (call (argument_list (keyword_argument name: (_) @_key value: (true)))))
  definition: (function_definition) @setup
  (#eq? @_key "autouse"))

(function_definition
  name: (_) @_name
  (#match? @_name "^((async)?([sS]etUp|[tT]earDown)(Class|Module|TestData)?|(setup|teardown)(_(method|class|function|module))?|__init__|__enter__|__exit__)$")) @setup

; State

(module (expression_statement
  (assignment left: [(identifier) @name (pattern_list (identifier) @name)])) @variable)

(class_definition (block (expression_statement (assignment left: (identifier) @name right: (_))) @variable))
(class_definition (block (expression_statement (assignment right: [(list) (dictionary) (set)])) @static))
