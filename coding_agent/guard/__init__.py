"""Decides what may happen. It does no I/O beyond resolving a path."""
