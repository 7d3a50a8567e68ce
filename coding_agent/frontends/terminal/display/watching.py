"""The output of the command that a call is running."""

from coding_agent.workbench import Workbench
from coding_agent.workspace.running.output import Output

TAIL_BYTES = 4000


class CommandWatcher:
    """A call's result is cut to the model's window, so the user's view is taken from the process itself."""

    def __init__(self) -> None:
        self.workbench: Workbench | None = None  # Set once the session is open.
        self._earlier: Output | None = None
        self._watching = False

    def watch(self) -> None:
        """Watch the next command that starts."""
        self._earlier = self.workbench.jobs.latest if self.workbench else None
        self._watching = True

    def tail(self) -> str:
        output = self._output()
        return self._redacted(output.end(TAIL_BYTES)) if output else ""

    def take(self) -> str:
        """Return all that the command has printed, and stop watching."""
        output = self._output()
        self._watching = False
        return self._redacted(output.text()) if output else ""

    def _output(self) -> Output | None:
        if not self._watching or self.workbench is None or self.workbench.jobs.latest is self._earlier:
            return None
        return self.workbench.jobs.latest

    def _redacted(self, text: str) -> str:
        assert self.workbench
        return self.workbench.paths.secrets.mask(text)
