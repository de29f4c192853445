[(method_declaration name: (_) @name)
 (constructor_declaration name: (_) @name)
 (local_function_statement name: (_) @name)
 (class_declaration name: (_) @name)] @function
[(lambda_expression) (anonymous_method_expression)] @closure
[(invocation_expression) (object_creation_expression)] @call
(argument_list) @arguments
(attribute) @annotation

(variable_declarator name: (_) @target "=" . (_) @value) @binding
(assignment_expression left: (_) @target right: (_) @value) @binding
(argument name: (_) @target) @setting

[(if_statement) (switch_statement) (switch_expression) (conditional_expression)] @branch
(try_statement (catch_clause)) @branch
[(for_statement) (foreach_statement)] @loop
[(while_statement) (do_statement)] @loop @retry
[(return_statement) (break_statement) (continue_statement) (goto_statement) (yield_statement)] @exit

(catch_clause) @swallow
(preproc_if) @skip
((member_access_expression) @skip (#match? @skip "^Assert\\.(Pass|Ignore|Inconclusive)$"))
