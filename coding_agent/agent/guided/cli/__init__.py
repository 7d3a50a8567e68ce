"""Writing a new command or flag into its place in a program."""
