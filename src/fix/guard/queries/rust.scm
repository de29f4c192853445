[(function_item name: (_) @name) (mod_item name: (_) @name)] @function
[(closure_expression) (async_block)] @closure
[(call_expression) (macro_invocation)] @call
[(arguments) (token_tree)] @arguments
[(attribute_item) (inner_attribute_item)] @annotation

[(let_declaration pattern: (_) @target value: (_) @value)
 (assignment_expression left: (_) @target right: (_) @value)
 (compound_assignment_expr left: (_) @target right: (_) @value)
 (const_item name: (_) @target value: (_) @value)
 (static_item name: (_) @target value: (_) @value)] @binding
(field_initializer field: (_) @target) @setting

[(if_expression) (match_expression)] @branch
(binary_expression operator: ["&&" "||"]) @branch
(for_expression) @loop
[(while_expression) (loop_expression)] @loop @retry
[(return_expression) (break_expression) (continue_expression)] @exit

((attribute_item) @skip (#match? @skip "^#\\[cfg") (#not-eq? @skip "#[cfg(test)]"))
