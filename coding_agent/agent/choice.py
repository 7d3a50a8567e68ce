"""Which protocol suits a model."""

from coding_agent.agent.native import CallsKeepFailing
from coding_agent.core.events import Listener, Notice
from coding_agent.core.history import Task
from coding_agent.core.messages import SMALL_MODEL, ModelInfo, Request
from coding_agent.core.moves import Ending, Moves
from coding_agent.core.ports import TurnProtocol


def protocol_reason(setting: str, model: ModelInfo) -> tuple[str, str]:
    """The protocol that a session starts with, and why."""
    if setting != "auto":
        return setting, "set by --tool-calls"
    if model.parameters is None:
        why = "the model's size is unknown"
    elif model.parameters >= SMALL_MODEL:
        why = "the model is large enough to choose its own tools"
    elif model.constrains:
        return "guided", "the model has under 7B parameters"
    else:
        why = "this server cannot constrain a reply"
    return "native", why if model.native_tools else f"{why}; its tools are described in the prompt"


def choose_protocol(
    setting: str, model: ModelInfo, native: TurnProtocol, guided: TurnProtocol, emit: Listener
) -> TurnProtocol:
    """The protocol for a session. Only `auto` may change its mind later."""
    if protocol_reason(setting, model)[0] == "guided":
        return guided
    return _NativeThenGuided(native, guided, emit) if setting == "auto" and model.constrains else native


class _NativeThenGuided:
    def __init__(self, native: TurnProtocol, guided: TurnProtocol, emit: Listener) -> None:
        self._current, self._guided, self._emit = native, guided, emit

    @property
    def name(self) -> str:
        return self._current.name

    def request(self) -> Request:
        return self._current.request()

    def play(self, task: Task) -> Moves[Ending]:
        ending = yield from self._current.play(task)
        if not isinstance(ending, CallsKeepFailing):
            return ending
        self._emit(Notice("The model's tool calls keep failing, so it is guided from here on.", warning=True))
        self._current = self._guided
        return (yield from self._guided.play(task))
