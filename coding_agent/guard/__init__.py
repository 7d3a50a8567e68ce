"""Decides what may happen. It looks at names on disk, and changes nothing."""
