"""What each turn changed, kept outside the project and without git, so that it can be shown, undone and redone."""

from coding_agent.workspace.checkpoints.recorder import Checkpoints
from coding_agent.workspace.checkpoints.restore import Restored

__all__ = ["Checkpoints", "Restored"]
