"""The guided protocol: code picks each step, and the model only chooses from lists and writes a few lines."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from coding_agent.agent.checks import Checks
from coding_agent.agent.context.window import ContextWindow
from coding_agent.agent.guided.answering import answer, chat, point_to_undo
from coding_agent.agent.guided.committing import commit
from coding_agent.agent.guided.creating import create
from coding_agent.agent.guided.editing import edit
from coding_agent.agent.guided.errands import run_errand
from coding_agent.agent.guided.items import Item, Outcome, Recent
from coding_agent.agent.guided.job import Job, Objection, Settled
from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.moving import move
from coding_agent.agent.guided.planning import plan
from coding_agent.agent.guided.project import Project
from coding_agent.agent.guided.prompt import system_prompt, transcript
from coding_agent.agent.guided.removing import remove
from coding_agent.agent.guided.renaming import rename
from coding_agent.agent.guided.sweeping import sweep
from coding_agent.agent.guided.testing import add_test
from coding_agent.agent.guided.typechecking import fix_types
from coding_agent.agent.history import History
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import CheckReport, Step, StopReason, Task
from coding_agent.core.messages import ModelInfo, Request
from coding_agent.core.moves import Ending, Moves, act
from coding_agent.core.ports import Tool
from coding_agent.guard.policy import Guard

_STATE_KEY = "guided"
_OBJECTIONS = 3
_HANDLERS = {
    "question": answer,
    "chat": chat,
    "bug": edit,
    "change": edit,
    "remove": remove,
    "rename": rename,
    "move": move,
    "everywhere": sweep,
    "create": create,
    "test": add_test,
    "types": fix_types,
    "undo": point_to_undo,
    "commit": commit,
    "run": run_errand,
}


class GuidedProtocol:
    name = "guided"

    def __init__(
        self,
        model: ModelInfo,
        history: History,
        window: ContextWindow,
        budget: Budget,
        guard: Guard,
        project: Project,
        checks: Checks,
        instructions: str,
        extra_tools: Sequence[Tool],
    ) -> None:
        self._history, self._budget, self._guard = history, budget, guard
        self._project, self._checks, self._extra_tools = project, checks, extra_tools
        self._system = system_prompt(model, instructions)
        self._model = Model(partial(window.ask, self))

    def request(self) -> Request:
        return Request(transcript(self._system, self._history.steps), max_tokens=self._budget.reply)

    def play(self, task: Task) -> Moves[Ending]:
        recent = self._recent()
        yield from act(Step(task=task.text, prompt=task.prompt))
        items = yield from plan(task, recent, self._model, self._project)
        outcomes: list[Outcome] = []
        for item in items:
            left = [asdict(item) for item in items[len(outcomes) :]]
            yield from act(Step(state={_STATE_KEY: {"recent": asdict(recent), "open": left}}, hidden=True))
            outcomes.append((yield from self._work(item, recent, alone=len(items) == 1)))
            if outcomes[-1].places:
                recent = Recent(item.text, outcomes[-1].places)
        check = yield from self._checks.verify()
        text = "\n\n".join(outcome.text for outcome in outcomes)
        if check and check.outcome == "failed":
            text += f"\n\nThe check `{check.command}` fails."
        yield from act(Step(text=text, state={_STATE_KEY: {"recent": asdict(recent), "open": []}}))
        return Ending(text, _stop_reason(outcomes, check), check)

    def _work(self, item: Item, recent: Recent, alone: bool) -> Moves[Outcome]:
        planning, tools = self._guard.mode == "plan", [tool.schema for tool in self._extra_tools]
        for _ in range(_OBJECTIONS):
            job = Job(item, recent, self._model, self._project, self._checks, self._budget, tools, planning, alone)
            try:
                return (yield from _HANDLERS[item.kind](job))
            except Settled as settled:
                return settled.outcome
            except ToolError as error:
                return Outcome("failed", f"I could not do this: {error}")
            except Objection as objection:
                item = replace(item, text=f"{item.text}\n{objection}", objected=True)
        return Outcome("refused", "You refused each of my tries, so I stopped.")

    def _recent(self) -> Recent:
        states = (step.state[_STATE_KEY] for step in reversed(self._history.steps) if _STATE_KEY in step.state)
        stored = next((state["recent"] for state in states), None) or {}
        return Recent(stored.get("text", ""), tuple((path, name) for path, name in stored.get("places", ())))


def _stop_reason(outcomes: Sequence[Outcome], check: CheckReport | None) -> StopReason:
    if check and check.outcome == "failed":
        return "checks_failed"
    return "stuck" if any(outcome.status == "failed" for outcome in outcomes) else "answered"
