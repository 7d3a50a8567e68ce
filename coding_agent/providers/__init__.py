"""Model servers behind one interface."""

from coding_agent.providers.connecting import connect

__all__ = ["connect"]
