; What TypeScript adds to javascript.scm.

(abstract_class_declaration name: (_) @name body: (_) @body) @scope
