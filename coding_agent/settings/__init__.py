"""The settings: their keys, their sources, and the trust that a project's own need."""
