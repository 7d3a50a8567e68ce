"""Taking a command line apart, as bash would."""
