"""Following a bug's leads: failing tests, type errors, and what the user's command prints."""
