"""One turn: understand the request, then answer it or carry it out."""

from dataclasses import asdict, replace
from functools import partial

from coding_agent.agent.checks import Checks
from coding_agent.agent.context.window import ContextWindow
from coding_agent.agent.guided.answer import answer, chat, check_condition
from coding_agent.agent.guided.commands import run_part
from coding_agent.agent.guided.commit import commit
from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.pipeline import change
from coding_agent.agent.guided.prompt import prefix, transcript
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.turn import GuidedTurn, Objection, Project, Recent
from coding_agent.agent.guided.understand import amended, settled, understand
from coding_agent.agent.guided.understand.intent import Intent, Part
from coding_agent.agent.history import History
from coding_agent.code.edit.patch import Patch
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import Ending, Step, StopReason, Task
from coding_agent.core.messages import Json, ModelInfo, Request
from coding_agent.guard.policy import Guard

_STATE_KEY = "guided"
_OBJECTIONS = 3
_UNDO = "To take back the last turn, type `/undo`, or run `coding-agent undo`."  # A model would rewrite it from memory.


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
    ) -> None:
        self._history, self._window, self._budget, self._guard = history, window, budget, guard
        self._project, self._checks, self._prefix = project, checks, prefix(model, instructions)

    def request(self) -> Request:
        return Request((*self._prefix, *transcript(self._history.steps)), max_tokens=self._budget.reply)

    def opening(self) -> Request:
        return self.request()

    async def play(self, task: Task) -> Ending:
        recent, proposed = self._stored()
        await self._project.agent.run(Step(task=task.text, prompt=task.prompt))
        model = Model(partial(self._window.ask, self), self._budget)
        intent = await understand(task, model, proposed)
        outcomes = await self._attempt(intent, recent, model)
        text = "\n\n".join(outcome.text or "The model gave no answer. Try other words." for outcome in outcomes)
        places = tuple(place for outcome in outcomes for place in outcome.places)
        is_open = not self._history.changed_this_turn and not intent.of("chat", "undo", "run", "commit")
        state = {
            "recent": asdict(Recent(intent.text, places) if places else recent),
            "proposed": asdict(intent) if is_open else None,
        }
        await self._project.agent.run(Step(text=text, state={_STATE_KEY: state}))
        check = next((outcome.check for outcome in outcomes if outcome.check), None)
        reason: StopReason = "stuck" if any(outcome.failed or not outcome.text for outcome in outcomes) else "answered"
        return Ending(text, "checks_failed" if check and check.outcome == "failed" else reason, check)

    async def _attempt(self, intent: Intent, recent: Recent, model: Model) -> list[Outcome]:
        project, planning, outcomes = self._project, self._guard.mode == "plan", list[Outcome]()
        for _ in range(_OBJECTIONS):
            untouched = Patch(project.paths, project.tree)
            turn = GuidedTurn(intent, recent, model, project, untouched, self._checks, planning)
            try:
                await _work(turn, outcomes)
            except Objection as objection:
                intent = await amended(intent, str(objection), model)
                intent = replace(intent, edits=intent.edits and not outcomes)
            except ToolError as error:
                return [*outcomes, Outcome(f"I could not do this: {error}", failed=True)]
            else:
                return outcomes
        return [*outcomes, Outcome("You refused each of my attempts, so I stopped.")]

    def _stored(self) -> tuple[Recent, Intent | None]:
        states = (step.state[_STATE_KEY] for step in reversed(self._history.steps) if _STATE_KEY in step.state)
        state: Json = next(states, {})
        recent, proposed = state.get("recent") or {}, state.get("proposed")
        places = tuple((path, name) for path, name in recent.get("places", ()))
        if not proposed:
            return Recent(recent.get("text", ""), places), None
        parts, exceptions = tuple(Part(**part) for part in proposed["parts"]), tuple(proposed["exceptions"])
        return Recent(recent.get("text", ""), places), Intent(proposed["text"], parts, exceptions=exceptions)


async def _work(turn: GuidedTurn, outcomes: list[Outcome]) -> None:
    """Add each outcome as it comes, so that a later error loses none."""
    intent, patch = turn.intent, turn.untouched
    if intent.condition and (intent.edits or intent.of("run", "commit")):
        holds, reason = await check_condition(turn)
        if (left := settled(intent, holds)) is None:
            outcomes.append(Outcome(f"{reason}\n\nSo, as you asked, I made no changes."))
            return
        turn = replace(turn, intent=left)
    if intent.edits:
        outcome, patch = await change(turn)
        outcomes.append(outcome)
        if outcome.failed or not patch.changed:
            return
    is_runnable = not patch.changed or any(
        patch.document(path).is_code or path.endswith(".sh") for path in patch.changed
    )
    for part in intent.of("run")[:1] if is_runnable else ():
        outcomes.append(await run_part(turn, part, patch))
    if intent.of("commit"):
        outcomes.append(await commit(turn))
    if intent.of("undo") and not outcomes:
        outcomes.append(Outcome(_UNDO))
    elif intent.of("chat") == list(intent.parts):
        outcomes.append(Outcome(await chat(turn)))
    elif not outcomes or (intent.of("question") and not intent.of("run") and not intent.condition):
        text, places = await answer(replace(turn, untouched=Patch(patch.paths, patch.tree)), streamed=not outcomes)
        outcomes.append(Outcome(text, places=places))
