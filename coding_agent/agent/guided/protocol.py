"""One turn: understand the request, then answer it or carry it out."""

from collections.abc import Sequence
from dataclasses import replace

from coding_agent.agent.context.window import ContextWindow
from coding_agent.agent.guided.answer import SOURCES, question_with_facts, sources_of
from coding_agent.agent.guided.commands import commit, consult_tools, run_request
from coding_agent.agent.guided.conditions import check_condition, has_a_precondition, unmet
from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.memory import Memory
from coding_agent.agent.guided.model import Correction, Model
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.turn import Project, Recent, Turn
from coding_agent.agent.guided.understand.conversation import understand_message
from coding_agent.agent.guided.understand.request import labelling_prefix
from coding_agent.agent.loop import Agent
from coding_agent.agent.native.claims import Record, contradiction
from coding_agent.core.errors import ToolError
from coding_agent.core.history import Ending, Step, Task
from coding_agent.core.messages import Message, Request

MAX_REFUSALS = 3
MAX_ANSWER_TOKENS = 400

_ROLE = "You are a careful programmer."
_UNFINISHED = "(Stopped before finishing.)"
_UNDO = "To take back the last turn, type `/undo`, or run `coding-agent undo`."  # A model would rewrite it from memory.
_UNCLEAR = "I am not sure what you want, so I changed nothing. What should change, and where?"


class GuidedProtocol:
    name = "guided"

    def __init__(self, agent: Agent, window: ContextWindow, project: Project, instructions: str) -> None:
        self._agent, self._window, self._project = agent, window, project
        system = "\n\n".join(filter(None, [agent.provider.model.system.strip(), _ROLE, instructions]))
        self.model = Model(agent, (Message("system", system),))

    def request(self) -> Request:
        """Only questions see the conversation."""
        messages = (*self.model.prefix, *_transcript(self._agent.history.steps))
        return Request(messages, max_tokens=MAX_ANSWER_TOKENS, temperature=0.0, brief=True)

    def opening(self) -> Request:
        return Request(labelling_prefix(), max_tokens=1, brief=True)

    async def play(self, task: Task) -> Ending:
        memory = Memory.from_history(self._agent.history.steps)
        self._agent.record(Step(task=task.text, prompt=task.prompt))
        outcomes: list[Outcome] = []
        intent = await self._carry_out(task, memory, outcomes)

        answer = "\n\n".join(outcome.text for outcome in outcomes)
        self._agent.record(Step(text=answer, state=memory.after(intent, outcomes).as_state()))
        confidence = next((outcome.confidence for outcome in outcomes if outcome.confidence), None)
        ending = Ending(answer, confidence=confidence, keeps_behaviour=intent.keeps_behaviour)
        if self._agent.history.changed_this_turn and self._project.checks.broken:
            return replace(ending, stop_reason="checks_failed")
        return replace(ending, stop_reason="stuck") if any(outcome.failed for outcome in outcomes) else ending

    def turn_for(self, intent: Intent, task: Task | None = None, recent: Recent | None = None) -> Turn:
        task, untouched = task or Task(intent.text), self._project.open_patch()
        return Turn(intent, task.notes, recent or Recent(), self.model, self._project, untouched, task.planning)

    async def _carry_out(self, task: Task, memory: Memory, outcomes: list[Outcome]) -> Intent:
        """Add each outcome as it comes. What the user types meanwhile joins the request, and the work starts again."""
        intent, text = Intent(task.text, "chat"), task.text
        while self._refusals < MAX_REFUSALS:
            try:
                intent = await understand_message(self.model, text, memory)
                await self._work(self.turn_for(intent, task, memory.recent), outcomes)
            except Correction as correction:
                if outcomes:  # The request is done, so this is a new one.
                    text, memory = str(correction), Memory(memory.recent)
                else:
                    text = f"{text}\n{correction}"
                continue
            except ToolError as error:
                outcomes.append(Outcome(f"I could not do this: {error}", failed=True))
            return intent
        outcomes.append(Outcome("You refused each of my attempts, so I stopped."))
        return intent

    @property
    def _refusals(self) -> int:
        return sum(bool(result.objection) for step in self._agent.steps for result in step.results)

    async def _work(self, turn: Turn, outcomes: list[Outcome]) -> None:
        intent, patch = turn.intent, turn.untouched
        if not intent.edits and intent.kind not in ("run", "commit"):
            outcomes.append(await self._talk(turn))
            return
        if await has_a_precondition(turn):
            holds, reason = await check_condition(turn)
            if holds is None or not (holds or intent.cases):
                outcomes.append(unmet(holds, reason))
                return
            intent = replace(intent.in_the_case(holds, reason), condition="")
            turn = replace(turn, intent=intent)
        if intent.edits:
            from coding_agent.agent.guided.change import change  # Slow to import, and only an edit needs it.

            outcome = await change(turn)
            outcomes.append(outcome)
            if outcome.failed or outcome.patch is None:
                return
            patch = outcome.patch
        if intent.kind == "run":
            outcomes.append(await consult_tools(turn) or await run_request(turn, patch))
        elif intent.run:
            outcomes.append(await run_request(turn, patch))
        if intent.kind == "commit" or intent.commit:
            outcomes.append(await commit(turn))

    async def _talk(self, turn: Turn) -> Outcome:
        kind = turn.intent.kind
        if kind == "undo":
            return Outcome(_UNDO)
        if kind == "unclear":
            return Outcome(_UNCLEAR, failed=self._project.approver is None)
        question, paths = "Reply to that in a sentence or two.", tuple[str, ...]()
        if kind != "chat":
            if outcome := await consult_tools(turn):
                return outcome
            question, paths = await question_with_facts(turn)
        await turn.model.heed_corrections()
        text = (await self._window.ask(self, (Message("user", question),))).message.content.strip()
        if not text:
            return Outcome("The model gave no answer. Try other words.", failed=True)
        fact = contradiction(text, Record(changed=False, tested=True))
        return Outcome("\n\n".join(filter(None, [text, fact, await sources_of(turn, text)])), about=paths)


def _transcript(steps: Sequence[Step]) -> tuple[Message, ...]:
    """Tasks and answers alone. Old code and sources are left out, since a small model would copy them."""
    messages, task_is_open = [], False
    for step in steps:
        if step.hidden:
            continue
        if step.task and task_is_open:
            messages.append(Message("assistant", _UNFINISHED))
        if step.prompt:
            messages.append(Message("user", step.prompt))
        if step.text:
            messages.append(Message("assistant", step.text.partition(f"\n\n{SOURCES}\n")[0]))
        task_is_open = (task_is_open or bool(step.task)) and not step.text
    return tuple(messages)
