[(function_declaration name: (identifier) @name) (class_declaration name: (identifier) @name)] @function
(call_expression . (string_literal) @name (annotated_lambda)) @function
(call_expression
  (call_expression . (identifier) @_callee (value_arguments . (value_argument (string_literal) @name)))
  (annotated_lambda)
  (#any-of? @_callee "test" "it" "should" "describe" "context" "feature" "scenario")) @function
[(lambda_literal) (anonymous_function)] @closure
(call_expression) @call
[(value_arguments) (annotated_lambda)] @arguments
(annotation) @annotation
((infix_expression (identifier) @_verb) @assertion (#match? @_verb "^should"))

(property_declaration (variable_declaration . (identifier) @target) "=" . (_) @value) @binding
(assignment left: (_) @target right: (_) @value) @binding
(value_argument . (identifier) @target . "=") @setting

[(if_expression) (when_expression)] @branch
(try_expression (catch_block)) @branch
(for_statement) @loop
[(while_statement) (do_while_statement)] @loop @retry
(return_expression) @exit
((identifier) @exit (#any-of? @exit "break" "continue"))

(catch_block) @swallow
((identifier) @skip (#match? @skip "^(enabled(If)?|x(test|it|should|describe|context))$"))
