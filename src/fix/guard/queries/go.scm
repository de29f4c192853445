[(function_declaration name: (_) @name) (method_declaration name: (_) @name)] @function
(call_expression
  function: (selector_expression field: (_) @_method)
  arguments: (argument_list . (_) @name . (func_literal) .)
  (#eq? @_method "Run")) @function
(func_literal) @closure
(call_expression) @call
(argument_list) @arguments
; testify's suites.
((call_expression function: (selector_expression) @_callee) @assertion
  (#match? @_callee "^(s|suite)\\.(Require\\(\\)\\.\\w+|(Not?)?(Equal|Error|Nil|Empty|Contains|Len|True|False)\\w*)$"))

[(short_var_declaration left: (_) @target right: (_) @value)
 (assignment_statement left: (_) @target right: (_) @value)
 (var_spec name: (_) @target value: (_) @value)
 (const_spec name: (_) @target value: (_) @value)] @binding
(keyed_element . (_) @target) @setting

[(if_statement) (expression_switch_statement) (type_switch_statement) (select_statement) (go_statement)] @branch
(for_statement) @loop
((for_statement) @retry (#not-match? @retry "^for [^{]*(range |;)"))
[(return_statement) (break_statement) (continue_statement) (goto_statement)] @exit

((call_expression function: (_) @_callee) @sleep (#match? @_callee "^time\\.(After|Tick|NewTimer)$"))
((comment) @skip (#match? @skip "^//(go:| \\+)build"))
