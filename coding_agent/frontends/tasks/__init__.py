"""From what the user sent to a turn."""
