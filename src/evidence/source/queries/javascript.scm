; Jest, Vitest, Mocha, Jasmine, Playwright and node:test. TypeScript uses this query too.

[(identifier) (property_identifier) (shorthand_property_identifier) (this)] @word

(import_statement
  (import_clause (named_imports (import_specifier name: (_) @import.name alias: (_)? @import.alias)))
  source: (_) @import.module)
(import_statement (import_clause (namespace_import (identifier) @import.alias)) source: (_) @import.module)
; A default export usually has the name that it is imported by.
(import_statement (import_clause (identifier) @import.name) source: (_) @import.module)
(export_statement
  (export_clause (export_specifier name: (_) @import.name alias: (_)? @import.alias))
  source: (_) @import.module)
(export_statement "*" @import.all source: (_) @import.module)

(variable_declarator
  name: [(identifier) @import.alias (object_pattern (shorthand_property_identifier_pattern) @import.name)]
  value: (call_expression function: (identifier) @_require arguments: (arguments (string) @import.module))
  (#eq? @_require "require"))

; Tests. The callee may be `it`, `it.only` or `it.each(table)`.

(call_expression
  function: (_) @_callee
  arguments: (arguments . (_) @title [(arrow_function) (function_expression) (call_expression) (identifier)])
  (#match? @_callee "^([fx]?(it|test|specify)|t\\.test)(\\s*\\.(only|skip|concurrent|sequential|serial|failing|fails|fixme|fail))*(\\s*\\.(each|for|skipIf|runIf)\\s*[(`<]|$)")) @test

(call_expression
  function: (_) @_callee
  arguments: (arguments . (_) @title [(arrow_function) (function_expression)])
  (#match? @_callee "^(test\\.)?[fx]?(describe|suite|context)(\\s*\\.(only|skip|concurrent|sequential|serial|parallel|shuffle))*(\\s*\\.(each|for|skipIf|runIf)\\s*[(`<]|$)")) @scope

; Set-up

(call_expression
  function: [(identifier) (member_expression)] @_callee
  (#match? @_callee "^(test\\.)?((before|after)(Each|All)?|suiteSetup|suiteTeardown)$")) @setup

(expression_statement
  (call_expression function: (member_expression) @_callee)
  (#match? @_callee "^((jest|vi)\\.(mock|useFakeTimers|setSystemTime|setTimeout|setConfig|retryTimes|stubEnv|stubGlobal)|test\\.(use|describe\\.configure))$")) @setup

; Helpers and state

(class_declaration name: (_) @name body: (_) @body) @scope
(method_definition name: (_) @name) @function
(method_definition name: (_) @_name (#eq? @_name "constructor")) @setup
(class_body (_ "static" . (property_identifier) @name value: (_)) @static)

(lexical_declaration "const" (variable_declarator value: [(number) (true) (false)])) @constant

(function_declaration name: (_) @name) @function
(lexical_declaration (variable_declarator value: [(arrow_function) (function_expression)])) @function

([(lexical_declaration (variable_declarator name: (identifier) @name))
  (variable_declaration (variable_declarator name: (identifier) @name))] @variable @_declaration
  (#not-match? @_declaration "^[^=]*=\\s*(require\\(|\\w+\\.(test|it|describe|expect);?$)"))
