"""`coding-agent bench`, which measures a user's model on a few short tasks. The evals share its `runner`."""
