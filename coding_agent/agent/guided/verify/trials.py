"""Running a command on a throwaway copy of the project that has a patch."""

from dataclasses import dataclass, field

from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.patch import Patch
from coding_agent.core.actions import Command
from coding_agent.core.history import Step
from coding_agent.core.messages import ToolCall

TIMEOUT = 10


@dataclass(frozen=True)
class Output:
    text: str
    failed: bool


@dataclass
class Trials:
    turn: Turn
    _outputs: dict[object, Output | None] = field(default_factory=dict)

    async def run(self, command: str, patch: Patch, again: bool = False, label: str = "") -> Output | None:
        """None if it could not run, or did not end. The user sees the `label`, if there is one."""
        if self.turn.planning or not self.turn.project.is_sandboxed:
            return None
        key = (command, patch.changes())
        if again or key not in self._outputs:
            call = ToolCall("run_command", {"cmd": label or command, "trial": True})
            action = Command(command, TIMEOUT, trial=patch.changes())
            (result,) = await self.turn.agent.run(Step(calls=(call,), hidden=True), action)
            self._outputs[key] = None
            if result.ran and result.ran.exit_code is not None:
                text = result.text.rpartition(f"[{result.summary}]")[0].strip()
                self._outputs[key] = Output(text, failed=result.ran.exit_code != 0)
        return self._outputs[key]
