[(method_declaration name: (_) @name) (constructor_declaration name: (_) @name) (class_declaration name: (_) @name)] @function
(lambda_expression) @closure
[(method_invocation) (object_creation_expression)] @call
(argument_list) @arguments
[(annotation) (marker_annotation)] @annotation
(assert_statement) @assertion

[(variable_declarator name: (_) @target value: (_) @value) (assignment_expression left: (_) @target right: (_) @value)] @binding

[(if_statement) (switch_expression) (ternary_expression)] @branch
[(try_statement (catch_clause)) (try_with_resources_statement (catch_clause))] @branch
[(for_statement) (enhanced_for_statement)] @loop
[(while_statement) (do_statement)] @loop @retry
[(return_statement) (break_statement) (continue_statement)] @exit

(catch_clause) @swallow
((identifier) @swallow (#match? @swallow "^(handleTestExecutionException|exceptionally)$"))
