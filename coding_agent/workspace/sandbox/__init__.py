"""Confining commands to the project, where the system has a means to."""

from coding_agent.workspace.sandbox.confinement import Sandbox

__all__ = ["Sandbox"]
