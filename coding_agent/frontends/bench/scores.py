"""What was measured of a model, and which protocol that favours."""

from dataclasses import dataclass, field

from coding_agent.core.messages import ModelInfo
from coding_agent.core.settings import ProtocolName

PROTOCOLS: tuple[ProtocolName, ProtocolName] = ("guided", "native")
ENOUGH_FOR_NATIVE = 3 / 4  # It also does open-ended work, which short tasks cannot show. So it need not be ahead.


@dataclass(frozen=True)
class TaskScore:
    task: str
    protocol: str
    passed: bool
    seconds: float
    stop_reason: str


@dataclass
class Measurement:
    """It is filled in as the work goes on, so that an interruption loses nothing. None stands for not measured."""

    name: str
    model: ModelInfo | None = None
    reading: float | None = None  # Tokens a second.
    writing: float | None = None
    gpu_window: int | None = None  # 0 if no window stays on the GPU.
    scores: list[TaskScore] = field(default_factory=list)
    protocol: str | None = None
    seconds: float = 0
    finished: bool = False
    error: str = ""

    def passes(self, protocol: str) -> tuple[int, int]:
        """The tasks passed, and those attempted."""
        own = [score.passed for score in self.scores if score.protocol == protocol]
        return sum(own), len(own)

    def possible_winners(self, tasks: int, default: str) -> set[str | None]:
        """What the choice may still come to, once each protocol has attempted so many tasks."""
        (guided, guided_attempts), (native, native_attempts) = map(self.passes, PROTOCOLS)
        return {
            better_protocol(guided + tasks - guided_attempts, native, tasks, default),
            better_protocol(guided, native + tasks - native_attempts, tasks, default),
        }


def better_protocol(guided: int, native: int, tasks: int, default: str) -> str | None:
    """Choose a protocol by the passes of each. A model that passes nothing has shown nothing."""
    if native > guided or native >= tasks * ENOUGH_FOR_NATIVE:
        return "native"
    if guided > native:
        return "guided"
    return default if native else None
