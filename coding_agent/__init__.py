"""A terminal coding agent for local models. `run_task` is its one public function; the rest is private."""

from coding_agent.frontends.library import run_task

__all__ = ["run_task"]
