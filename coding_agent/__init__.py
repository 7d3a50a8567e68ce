"""A terminal coding agent for local models."""
