"""The ways in: a terminal, and a single task without one."""
