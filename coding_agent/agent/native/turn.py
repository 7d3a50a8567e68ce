"""One native turn: running the model's calls, and deciding whether to accept its answer."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from coding_agent.agent.calls.announcements import stops_short
from coding_agent.agent.calls.recovery import ParsedReply
from coding_agent.agent.loop import Agent
from coding_agent.agent.native.claims import Record, contradiction
from coding_agent.agent.progress import Progress
from coding_agent.agent.verify.checks import Checks
from coding_agent.code.index.roles import is_test
from coding_agent.core.history import CheckReport, Ending, Step, Task, ToolResult
from coding_agent.core.messages import ToolCall, ToolSchema

_NUDGES = {
    "repeating": "You are repeating calls that give the same results. Do something different, or give your answer.",
    "rereading": "You have read this before, and not all of it fits your window at once. Write down what you learn "
    "from each file before you read the next, and read only the symbols or lines that you need.",
}
_DOUBTFUL = "The call in your text was not run. To run it, send it alone. Otherwise give your answer without it."
_STOPPED_SHORT = "You named a next step but called no tool. Take the step if the task needs it, or give your answer."
_CONTRADICTED = "{fact} Only tool calls have any effect. Do the work, or correct your answer."
_FINDINGS = (
    "Reading your edits suggests:\n{found}\n"
    "Fix what is a mistake. If it is all meant, say so in one line, which is added to your answer."
)
_CHECK_FAILS = "{detail}\nFix this, or say why you cannot."

_ASKS_FOR_A_PLAN = re.compile(r"(?:^|\b(?:a|your) (?:\w+ )?)plan\b", re.IGNORECASE)
_ASKS_FOR_A_FAILURE = re.compile(
    r"\b(?:write|add|create)\b[^.\n]{0,30}\b(?:failing|red) (?:\w+ )?tests?\b"
    r"|\btests?\b[^.\n]{0,30}\b(?:reproduc|demonstrat|expos)\w+"
    r"|\breproduce\b[^.\n]{0,60}\b(?:with|in|as) a (?:\w+ )?test"
    r"|\b(?:should|must|expected to|meant to) fail (?:for now|until|at first|today)"
    r"|\b(?:do not|don['’]t) (?:fix|implement)\b",
    re.IGNORECASE,
)
_POLITE_ORDER = re.compile(r"\b(?:can|could|would|will) you\b|\bplease\b", re.IGNORECASE)
_SHELL_EDIT = re.compile(
    r"\b(?:sed|perl) (?:\S+ )*?-\w*i|(?:^|[;&|] *)(?:mv|cp|rm|patch|tee|git apply) |>>? *[\w./-]+\.\w|--(?:fix|write)\b"
)

_CHECK_RETRIES = 2
_MAX_INVALID_STEPS = 5


class CallsKeepFailing(Ending):
    """The model cannot make a call that works, so another protocol may do better."""


class NativeTurn:
    """Each method returns the ending, or None if the model has more to do."""

    def __init__(self, task: Task, agent: Agent, checks: Checks, schemas: Sequence[ToolSchema]) -> None:
        self._task, self._checks = task, checks
        self._agent, self._history = agent, agent.history
        self._required = {schema.name: set(schema.parameters.get("required", ())) for schema in schemas}
        self._effects = {schema.name: schema.effect for schema in schemas}
        self._progress = Progress()
        self._notes: Counter[str] = Counter()
        self._invalid_steps = 0
        self._record = Record()
        self._refused = False
        self._answers: list[str] = []
        self.results: tuple[ToolResult, ...] = ()  # Of the latest step.

    async def run(self, reply: ParsedReply) -> Ending | None:
        if any(self._is_valid(call) and self._may_edit(call) for call in reply.calls):
            await self._checks.before_edit()
        self.results = await self._agent.run(Step(text=reply.text, calls=reply.calls))
        self._take_note(reply.calls, self.results)
        await self._checks.adopt(reply.calls[-1], self.results[-1])
        pace = self._progress.after(reply.calls, self.results)
        if self._invalid_steps >= _MAX_INVALID_STEPS or (pace == "stuck" and self._invalid_steps):
            return await self.stop(CallsKeepFailing("Stopped: the model's tool calls kept being invalid."))
        if pace == "stuck":
            names = ", ".join(dict.fromkeys(call.name for call in reply.calls))
            return await self.stop(Ending(f"Stopped unfinished: the model kept repeating itself ({names})."))
        if pace in _NUDGES:
            self._agent.record(Step(prompt=_NUDGES[pace]))
        return None

    async def conclude(self, reply: ParsedReply) -> Ending | None:
        answer = reply.text
        self._agent.record(Step(text=answer, plan=self._is_plan(answer)))
        if reply.doubtful and self._send_back(_DOUBTFUL, times=1):
            return None
        # After a refusal, a nudge could pass for the consent that was withheld.
        if stops_short(answer) and not self._refused and self._send_back(_STOPPED_SHORT, times=2):
            return None
        check = await self._verify()
        if check and check.outcome == "failed":
            return await self._after_failure(answer, check)
        if check and check.outcome == "passed":
            self._record.tested = True
        return await self._proofread(answer, check)

    async def _proofread(self, answer: str, check: CheckReport | None) -> Ending | None:
        """Send an answer back, once each, for mistakes in its edits and for a claim that is not true."""
        found = "" if self._notes[_FINDINGS] else (await self._checks.proofread(answer))
        if found and self._send_back(_FINDINGS, times=1, found=found):
            self._answers.append(answer)
            return None
        fact = "" if self._asks_about_earlier_work() else contradiction(answer, self._record)
        if fact and self._send_back(_CONTRADICTED, times=1, fact=fact):
            return None
        return Ending(self._final_words(answer, f"({fact})" if fact else ""), check=check)

    async def stop(self, ending: Ending) -> Ending:
        check = await self._verify()
        return replace(ending, answer=self._final_words(ending.answer), stop_reason="stuck", check=check)

    async def _verify(self) -> CheckReport | None:
        return await self._checks.verify() if self._history.changed_this_turn else None

    async def _after_failure(self, answer: str, check: CheckReport) -> Ending | None:
        """Send a failing check back. A model that was told of it and has changed nothing since has said why."""
        if _ASKS_FOR_A_FAILURE.search(self._task.text) and all(map(is_test, self._history.changed_this_turn)):
            return Ending(self._final_words(answer), check=check)
        if not self._answers and self._send_back(_CHECK_FAILS, _CHECK_RETRIES, detail=check.detail):
            self._answers.append(answer)
            return None
        verdict = f"`{check.command}` still fails. {(await self._checks.settle())}".strip()
        self._agent.record(Step(prompt=verdict))
        return Ending(self._final_words(answer, verdict), "checks_failed", self._checks.report)

    def _final_words(self, *parts: str) -> str:
        """Join the parts to any answer that was sent back, which still stands if nothing has changed since."""
        said = list(dict.fromkeys(filter(None, [*self._answers, *parts])))
        return "\n\n".join([*map(str.rstrip, said[:-1]), *said[-1:]])

    def _take_note(self, calls: Sequence[ToolCall], results: Sequence[ToolResult]) -> None:
        self._invalid_steps = 0 if any(map(self._is_valid, calls)) else self._invalid_steps + 1
        self._refused = any(result.status in ("refused", "blocked") for result in results)
        if any(result.changed for result in results):
            self._answers.clear()
        if not self._invalid_steps:
            del self._notes[_DOUBTFUL], self._notes[_STOPPED_SHORT]
        for call, result in zip(calls, results, strict=True):
            self._record.add(result, self._effects.get(call.name) == "edits")

    def _is_plan(self, answer: str) -> bool:
        wants_one = self._task.planning or bool(_ASKS_FOR_A_PLAN.search(self._task.text))
        return wants_one and not self._record.changed and not stops_short(answer)

    def _asks_about_earlier_work(self) -> bool:
        task = self._task.text
        asks = task.rstrip().endswith(("?", "？")) and not _POLITE_ORDER.search(task)
        return asks and self._history.steps[0].task != task and not self._record.changed

    def _is_valid(self, call: ToolCall) -> bool:
        """Return whether a call has enough arguments. Only their number counts, as a tool knows other names too."""
        return call.name in self._required and len(self._required[call.name]) <= len(call.arguments)

    def _may_edit(self, call: ToolCall) -> bool:
        """Return whether a call is a usual way to edit. Checking before every command would double each test run."""
        effect = self._effects[call.name]
        return effect == "edits" or (effect == "runs" and bool(_SHELL_EDIT.search(str(call.arguments.get("cmd")))))

    def _send_back(self, note: str, times: int, **fields: str) -> bool:
        if self._notes[note] >= times:
            return False
        self._notes[note] += 1
        self._agent.record(Step(prompt=note.format(**fields)))
        return True
