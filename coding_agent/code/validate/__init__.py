"""What is wrong with a patch, as far as reading it can tell."""
