"""Which protocol suits a model."""

from coding_agent.agent.native.turn import CallsKeepFailing
from coding_agent.core.events import Listener, Notice
from coding_agent.core.history import Ending, Task
from coding_agent.core.messages import SMALL_MODEL, ModelInfo, Request
from coding_agent.core.ports import TurnProtocol
from coding_agent.storage.preferences import recall, recall_protocol, remember


def protocol_reason(setting: str, model: ModelInfo) -> tuple[str, str]:
    """The protocol that a session starts with, and why."""
    if setting != "auto":
        return setting, "set by --tool-calls"
    if measured := recall_protocol(model):
        protocol, passes = measured
        figures = [f"{passed} of {attempts} {name}" for name, (passed, attempts) in passes.items() if attempts]
        return protocol, f"in `coding-agent bench` it passed {' and '.join(figures)}"
    return protocol_by_size(model)


def protocol_by_size(model: ModelInfo) -> tuple[str, str]:
    """The guess for a model that has not been measured, and why."""
    if model.parameters is None:
        why = "the model's size is unknown"
    elif model.parameters >= SMALL_MODEL:
        why = "the model is large enough to choose its own tools"
    elif model.constrains:
        return "guided", "the model has under 7B parameters"
    else:
        why = "this server cannot constrain a reply"
    return "native", why if model.native_tools else f"{why}; its tools are described in the prompt"


def mentions_bench(model: ModelInfo) -> bool:
    """Whether to tell the user that the guess can be measured. It is true once at most."""
    if recall("mentioned", "bench") or recall_protocol(model):
        return False
    remember("mentioned", "bench", True)
    return True


def choose_protocol(
    setting: str, model: ModelInfo, native: TurnProtocol, guided: TurnProtocol, emit: Listener
) -> TurnProtocol:
    """The protocol for a session. Only `auto` may change its mind later."""
    if protocol_reason(setting, model)[0] == "guided":
        return guided
    return _NativeThenGuided(native, guided, emit) if setting == "auto" and model.constrains else native


class _NativeThenGuided:
    def __init__(self, native: TurnProtocol, guided: TurnProtocol, emit: Listener) -> None:
        self._current = native
        self._guided = guided
        self._emit = emit

    @property
    def name(self) -> str:
        return self._current.name

    def request(self) -> Request:
        return self._current.request()

    def opening(self) -> Request:
        return self._current.opening()

    async def play(self, task: Task) -> Ending:
        ending = await self._current.play(task)
        if not isinstance(ending, CallsKeepFailing):
            return ending
        self._emit(Notice("The model's tool calls keep failing, so it is guided from here on.", warning=True))
        self._current = self._guided
        return await self._guided.play(task)
