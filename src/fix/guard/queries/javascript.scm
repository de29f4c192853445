; TypeScript uses this query too.

[(function_declaration name: (_) @name) (method_definition name: (_) @name) (class_declaration name: (_) @name)] @function
(variable_declarator name: (_) @name value: [(arrow_function) (function_expression)]) @function
(call_expression
  function: (_) @_callee
  arguments: (arguments . (_) @name [(arrow_function) (function_expression)])
  (#match? @_callee "^[fx]?(it|test|specify|describe|suite|context)\\b")) @function
[(arrow_function) (function_expression)] @closure
[(call_expression) (new_expression)] @call
(arguments) @arguments
(decorator) @annotation

[(variable_declarator name: (_) @target value: (_) @value)
 (assignment_expression left: (_) @target right: (_) @value)
 (augmented_assignment_expression left: (_) @target right: (_) @value)] @binding
(pair key: (_) @target) @setting

[(if_statement) (switch_statement) (ternary_expression)] @branch
(binary_expression operator: ["&&" "||" "??"]) @branch
(try_statement (catch_clause)) @branch
[(for_statement) (for_in_statement)] @loop
[(while_statement) (do_statement)] @loop @retry
[(return_statement) (break_statement) (continue_statement)] @exit

(catch_clause) @swallow
(call_expression
  function: (_) @_callee
  arguments: (arguments [(arrow_function) (function_expression)] . (_) @timeout)
  (#match? @_callee "^(it|test|describe|(before|after)(Each|All))\\b"))
(call_expression
  function: (_) @skip
  (#match? @skip "^([fx](it|test|describe)|(it|test|describe)(\\.\\w+)*\\.(only|todo|fixme|fail|fails|failing|runIf|slow)(\\.\\w+)*)$"))
