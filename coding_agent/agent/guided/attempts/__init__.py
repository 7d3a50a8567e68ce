"""Drafting and judging by turns, and applying the best attempt."""
