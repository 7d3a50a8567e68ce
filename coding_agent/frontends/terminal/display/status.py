"""The status line, and the line that says what we are waiting for."""

import time
from dataclasses import dataclass, field

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.utils import get_cwidth

from coding_agent.core import events
from coding_agent.frontends.record import SubTask, is_trial
from coding_agent.frontends.terminal.display.headings import name_call
from coding_agent.frontends.text import duration, one_line, printable
from coding_agent.session import Session

_WAITS = {"loading": "loading the model", "reading": "reading the prompt", "thinking": "thinking", "writing": "writing"}
SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
FRAME_SECONDS = 0.2


@dataclass
class Status:
    doing: str = ""  # Empty while idle.
    warming_up: bool = False
    _started: float = 0.0
    _step_started: float = 0.0
    _sub_task: SubTask = field(default_factory=SubTask)
    _speed: float = 0.0
    _share: float = 0.0

    def __call__(self, event: events.Event) -> None:
        self._sub_task(event)
        if isinstance(event, events.CallStarted | events.CallFinished | events.ReplyFinished):
            self.begin_step()
        match event:
            case events.Waiting(on):
                self.doing = _WAITS[on]
            case events.TextStreamed(_, thinking):
                self.doing = "thinking" if thinking else "writing"
            case events.CallStarted(call) if is_trial(call):
                self.doing = f"Try on a copy: {name_call(call)[1]}"
            case events.CallStarted(call, is_check=True):
                self.doing = f"Check: {name_call(call)[1]}"
            case events.CallStarted(call):
                self.doing = " ".join(name_call(call))
            case events.CallFinished():
                self.doing = "working"
            case events.ReplyFinished(usage) if usage.output_seconds and usage.output_tokens > 1:
                self._speed = usage.output_tokens / usage.output_seconds

    @property
    def elapsed(self) -> float:
        """Seconds since the message was taken up."""
        return time.monotonic() - self._started

    def begin(self) -> None:
        self.doing, self._started = "working", time.monotonic()
        self.begin_step()

    def begin_step(self) -> None:
        """Start the clock of one reply or one call."""
        self._step_started = time.monotonic()

    def measure(self, session: Session) -> None:
        self._share = sum(session.window.usage(session.protocol).values()) / session.provider.model.window

    def activity(self, width: int) -> StyleAndTextTuples:
        elapsed = self.elapsed
        step = duration(time.monotonic() - self._step_started)
        total = duration(elapsed)
        after = f" · {step} ({total} in all)" if self._step_started > self._started + 1 else f" · {total}"
        after += " · Esc stops"
        within = f"{name_call(self._sub_task.parent)[0]}: " if self._sub_task.parent else ""
        doing = one_line(printable(within + self.doing), max(width - len(after) - 3, 10))
        return [("ansicyan", f"{SPINNER[int(elapsed / FRAME_SECONDS) % len(SPINNER)]} {doing}"), ("dim", after)]

    def line(self, session: Session, width: int) -> StyleAndTextTuples:
        """The model's name gives way in a narrow window, so that the warnings never do."""
        model, guard = session.provider.model, session.workbench.guard
        parts = [("bold ansiyellow", "code leaves this machine")] if model.remote else []
        unconfined = guard.mode == "auto" and session.workbench.sandbox.state == "off"
        parts.append(("bold ansired", "auto, no sandbox") if unconfined else ("ansicyan", f"{guard.mode} mode"))
        parts.append(("ansiyellow" if self._share > 0.7 else "dim", f"{self._share:.0%} of {model.window // 1024}k"))
        if self.warming_up or self._speed:
            parts.append(("dim", "warming up" if self.warming_up else f"{self._speed:.1f} tok/s"))
        room = width - 1 - sum(get_cwidth(text) + 3 for _, text in parts)
        line: StyleAndTextTuples = [("dim", one_line(printable(model.name), max(room, 8)))]
        for part in parts:
            line += [("dim", " · "), part]
        return line
