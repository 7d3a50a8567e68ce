"""Judging a change, under either protocol: by reading it, by running the check, and how sure that leaves us."""
