[(function_definition name: (_) @name) (class_definition name: (_) @name)] @function
(lambda) @closure
(call) @call
(argument_list) @arguments
(decorator) @annotation
(assert_statement) @assertion

[(assignment left: (_) @target right: (_) @value)
 (augmented_assignment left: (_) @target right: (_) @value)
 (named_expression name: (_) @target value: (_) @value)] @binding
[(keyword_argument name: (_) @target) (pair key: (_) @target) (default_parameter name: (_) @target)] @setting

[(if_statement) (match_statement) (conditional_expression) (boolean_operator) (if_clause)] @branch
(try_statement (except_clause)) @branch
((with_statement (with_clause) @_manager) @branch (#match? @_manager "(?i)raises|suppress"))
(for_statement) @loop
(while_statement) @loop @retry
; A test that yields is a generator, which nothing runs.
[(return_statement) (break_statement) (continue_statement) (yield)] @exit

(except_clause) @swallow
((function_definition name: (_) @_name) @swallow @_whole (#match? @_name "^__a?exit__$") (#match? @_whole "return +[^FN ]"))
((identifier) @skip (#match? @skip "^(__test__|collect_ignore\\w*|pytest_(runtest|collect|ignore|pyfunc|session)\\w*)$"))
