"""What one turn leaves for the next, and how it is stored with the conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.turn import Recent
from coding_agent.core.history import Step
from coding_agent.core.messages import Json

_STATE_KEY = "guided"


@dataclass(frozen=True)
class Memory:
    recent: Recent
    proposed: str = ""  # A request that was discussed and not carried out, which the user may agree to.
    is_unclear: bool = False  # The next message says what that request meant.
    asked_where: bool = False  # The next message may say where to look for it.

    @classmethod
    def from_history(cls, steps: Sequence[Step]) -> "Memory":
        state: Json = next((step.state[_STATE_KEY] for step in reversed(steps) if _STATE_KEY in step.state), {})
        recent, proposed = state.get("recent") or {}, state.get("proposed") or {}
        paths = tuple(dict.fromkeys(path for path, _ in recent.get("places", ())))
        is_unclear, asked_where = proposed.get("unclear", False), proposed.get("asked_where", False)
        return cls(Recent(recent.get("text", ""), paths), proposed.get("text", ""), is_unclear, asked_where)

    def as_state(self) -> Json:
        recent = {"text": self.recent.text, "places": [[path, ""] for path in self.recent.paths]}
        proposed = {"text": self.proposed, "unclear": self.is_unclear, "asked_where": self.asked_where}
        return {_STATE_KEY: {"recent": recent, "proposed": proposed}}

    def after(self, intent: Intent, outcomes: Sequence[Outcome]) -> "Memory":
        if patch := next((outcome.patch for outcome in outcomes if outcome.patch), None):
            return Memory(Recent(intent.text, tuple(patch.changed)))
        if intent.kind in ("chat", "undo", "run", "commit"):
            return Memory(self.recent)
        about = tuple(path for outcome in outcomes for path in outcome.about)
        recent = Recent("", about) if about else self.recent
        is_unclear = intent.kind == "unclear" and not self.is_unclear
        return Memory(recent, intent.text, is_unclear, asked_where=any(outcome.asks_where for outcome in outcomes))
