"""From a bare machine to a model that answers. Nothing is downloaded without consent."""

from coding_agent.setup.first_run import ready_model, run_setup

__all__ = ["ready_model", "run_setup"]
