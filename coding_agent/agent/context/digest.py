"""What stands in for the steps that a compaction drops. Code makes all of it but the model's own notes."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import groupby

from coding_agent.agent.context.meter import text_bytes
from coding_agent.agent.context.trimming import clip
from coding_agent.agent.sentences import sentences_of
from coding_agent.core.budget import Budget
from coding_agent.core.history import Standing, Step, Todo, ToolResult, standing_text
from coding_agent.core.messages import ToolCall

STATE_KEY = "digest"
_OPENING = 200  # Characters that two cuts of one text still share.
_RULE = re.compile(
    r"\b(?:always|never|do not|don['’]t|from now on|remember|rule|no more|every time|whenever|said no"
    r"|immer|nie|niemals|toujours|jamais|siempre|nunca|sempre|mai|всегда|никогда)\b"
    r"|总是|始终|不要|必须|记住|必ず|常に|ないで|항상|절대",
    re.IGNORECASE,
)
_PERHAPS_A_RULE = re.compile(r"\b(?:must|only|prefer|avoid|keep|use)\b", re.IGNORECASE)


def notes_tokens(budget: Budget) -> int:
    return min(budget.window // 16, 1000)


@dataclass
class Digest:
    said: list[str] = field(default_factory=list)  # The user's earlier messages, sentence by sentence.
    changed: list[str] = field(default_factory=list)
    done: list[str] = field(default_factory=list)  # The calls made for the current task.
    notes: str = ""
    # The turn before is what "go on" or "do that" refers to. It ended with an answer, or was left unfinished.
    answer: str = ""
    unfinished: str = ""
    corrections: list[str] = field(default_factory=list)  # What the user typed while a turn ran.
    plans: list[str] = field(default_factory=list)
    todos: list[str] = field(default_factory=list)
    standing: Standing = field(default_factory=dict)

    @classmethod
    def of(cls, earlier_turns: Sequence[Step], this_turn: Sequence[Step]) -> "Digest":
        """A digest of these steps, and of any digest among them."""
        digest = cls()
        for step in earlier_turns:
            digest._absorb(step)
            digest._follow_turn(step)
        for step in this_turn:
            digest._absorb(step)
            if not step.hidden:
                pairs = zip(step.calls, step.results, strict=True)
                digest.done += [_outcome(call, result) for call, result in pairs if result.todos is None]
        return digest

    def step(self, budget: Budget) -> Step:
        """The digest as a message, each part within its share, and as data for the next compaction."""
        share = budget.size(min(budget.window, 32_768))
        self.said = _most_lasting(self.said, share // 10)
        self.done = _latest([call for call, _ in groupby(self.done)], share // 32)
        self.notes = clip(self.notes, budget.size(notes_tokens(budget) * 2))
        self.answer = clip(self.answer, share // 20)
        self.unfinished = clip(self.unfinished, share // 20)
        self.corrections = _latest([clip(text, share // 20) for text in self.corrections], share // 10)
        self.plans = _latest([clip(plan, share // 8 - 2) for plan in self.plans], share // 8)
        self.standing = _within(self.standing, share // 8)
        is_plan = any(plan[:_OPENING] == self.answer[:_OPENING] for plan in self.plans)
        parts = {
            "The user's earlier requests are finished, but rules in them still hold": " ".join(self.said),
            "This one was left unfinished; take it up only if asked": self.unfinished,
            "The plan that you gave the user": "\n\n".join(self.plans),
            "Your last answer": "" if is_plan else self.answer,
            "The user corrected you while you worked, and this still holds": "\n".join(self.corrections),
            "Your todo list": clip("".join(f"\n{todo}" for todo in self.todos), share // 10),
            "Files changed so far": _file_list(self.changed, share // 16),
            "Latest calls for the request below": "; ".join(self.done),
            "Your notes, from before the calls below": self.notes,
        }
        text = standing_text(self.standing | {heading: text for heading, text in parts.items() if text})
        prompt = f"[Older messages were removed.]\n{text}".rstrip()
        return Step(prompt=prompt, state={STATE_KEY: asdict(self)}, standing=self.standing)

    def _absorb(self, step: Step) -> None:
        stored = step.state.get(STATE_KEY, {})
        sentences = [sentence.strip() for sentence in sentences_of(step.task) if sentence.strip()]
        changed = [path for result in step.results for path in result.changed]
        objections = [
            f"(The user said no to {_subject(call)}: {result.objection})"
            for call, result in zip(step.calls, step.results, strict=True)
            if result.objection
        ]
        self.said += [*stored.get("said", ()), *sentences, *objections]
        self.changed = list(dict.fromkeys([*self.changed, *stored.get("changed", ()), *changed]))
        self.done = [] if step.task else [*self.done, *stored.get("done", ())]
        self.notes = stored.get("notes", self.notes)
        self.corrections += [*stored.get("corrections", ()), *filter(None, [step.correction])]
        self.plans += stored.get("plans", ())
        if step.plan:
            self.plans.append(step.text)
        self.standing |= step.standing
        for result in step.results:
            if result.todos is not None:
                self.todos = _unless_completed(result.todos)

    def _follow_turn(self, step: Step) -> None:
        if stored := step.state.get(STATE_KEY):
            self.answer = stored.get("answer", "")
            self.unfinished = stored.get("unfinished", "")
        elif step.task:
            self.answer = ""
            self.unfinished = "\n".join(filter(None, [self.unfinished, step.task]))
        if step.text and not step.calls and not step.hidden:
            self.answer, self.unfinished = step.text, ""


def _unless_completed(todos: Sequence[Todo]) -> list[str]:
    if all(todo.status == "completed" for todo in todos):
        return []
    return list(map(str, todos))


def _subject(call: ToolCall) -> str:
    about = call.arguments.get("query") or call.arguments.get("path") or next(iter(call.arguments.values()), "")
    first = call.arguments.get("start_line", "")
    last = call.arguments.get("end_line", "")
    lines = f"{first or 1}-{last or 'end'}" if first or last else ""
    part = call.arguments.get("symbol") or lines
    return f"{call.name} {' '.join(f'{about} {part}'.split())[:80]}"


def _outcome(call: ToolCall, result: ToolResult) -> str:
    if result.ran and result.ran.exit_code:
        return f"{_subject(call)} (exit {result.ran.exit_code})"
    return _subject(call) + ("" if result.status == "ok" else f" ({result.status})")


def _most_lasting(sentences: list[str], size: int) -> list[str]:
    """All that fit, in their order. Those worded as rules are chosen first, and newer before older."""
    unique = list(dict.fromkeys(clip(sentence, size // 3) for sentence in reversed(sentences)))
    chosen = set()
    for sentence in sorted(unique, key=lambda text: (not _RULE.search(text), not _PERHAPS_A_RULE.search(text))):
        if text_bytes(sentence) < size:
            size -= text_bytes(sentence) + 1
            chosen.add(sentence)
    return [sentence for sentence in reversed(unique) if sentence in chosen]


def _latest(items: list[str], size: int) -> list[str]:
    start = len(items)
    while start and (size := size - text_bytes(items[start - 1]) - 2) >= 0:
        start -= 1
    return items[start:]


def _within(standing: Standing, size: int) -> Standing:
    """The shortest that fit. What is left out is told again when it next applies."""
    kept = set()
    for heading in sorted(standing, key=lambda heading: len(standing[heading])):
        if (size := size - text_bytes(heading + standing[heading])) >= 0:
            kept.add(heading)
    return {heading: text for heading, text in standing.items() if heading in kept}


def _file_list(paths: list[str], size: int) -> str:
    shown = _latest(paths, size)
    return ", ".join(shown) + (f" and {len(paths) - len(shown)} more" if len(shown) < len(paths) else "")
