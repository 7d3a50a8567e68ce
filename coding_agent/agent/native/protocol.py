"""The native protocol: the model chooses its own tools."""

from collections.abc import Sequence

from coding_agent.agent.calls.recovery import BadReply, ParsedReply, interpret
from coding_agent.agent.context.briefing import Briefing
from coding_agent.agent.context.window import ContextWindow
from coding_agent.agent.loop import Agent
from coding_agent.agent.native.prompt import system_prompt
from coding_agent.agent.native.transcript import Transcript
from coding_agent.agent.native.turn import CallsKeepFailing, NativeTurn
from coding_agent.agent.verify.checks import Checks
from coding_agent.core.budget import Budget
from coding_agent.core.errors import MalformedCall, ToolsUnsupported
from coding_agent.core.events import Notice
from coding_agent.core.history import Ending, Step, Task, ToolResult, standing_text
from coding_agent.core.messages import Request, ToolCall, ToolSchema

_MAX_REPLY_TOKENS = 16_384
_BAD_REPLIES_BEFORE_TEXT = 3
_MAX_BAD_REPLIES = 4
_FILES_LOOKED_UP = 20


class NativeProtocol:
    name = "native"

    def __init__(
        self,
        agent: Agent,
        window: ContextWindow,
        budget: Budget,
        schemas: Sequence[ToolSchema],
        checks: Checks,
        briefing: Briefing,
        instructions: str,
    ) -> None:
        self._agent = agent
        self._model = agent.provider.model
        self._history = agent.history
        self._window, self._budget = window, budget
        self._schemas = tuple(schemas)
        self._checks = checks
        self._briefing = briefing
        self._offered = tuple(schema for schema in schemas if schema.advertised)
        self._instructions, self._emit = instructions, agent.emit
        self._transcript = self._new_transcript(calls_as_text=not self._model.native_tools)

    def request(self) -> Request:
        return Request(
            self._transcript.messages(self._history.steps),
            max_tokens=min(self._budget.window // 2, _MAX_REPLY_TOKENS),
            tools=() if self._transcript.calls_as_text else self._offered,
        )

    def opening(self) -> Request:
        return self.request()

    async def play(self, task: Task) -> Ending:
        facts = self._history.unheard(await self._briefing.facts())
        code = await self._briefing.code(task)
        prompt = "\n\n".join(filter(None, [standing_text(facts), code, task.prompt]))
        self._agent.record(Step(task=task.text, prompt=prompt, images=task.images, standing=facts))
        turn = NativeTurn(task, self._agent, self._checks, self._schemas)
        while True:
            self._agent.take_corrections()
            reply = await self._usable_reply()
            if isinstance(reply, BadReply):
                why = f"Stopped: the model's replies kept being {reply.label}. Try a smaller task or another model."
                return await turn.stop(CallsKeepFailing(why))
            ending = await turn.run(reply) if reply.calls else await turn.conclude(reply)
            if ending:
                return ending
            self._pass_on_instructions(reply.calls, turn.results)

    def _pass_on_instructions(self, calls: Sequence[ToolCall], results: Sequence[ToolResult]) -> None:
        named = [str(call.arguments["path"]) for call in calls if "path" in call.arguments]
        changed = [path for result in results for path in result.changed[:_FILES_LOOKED_UP]]
        if found := self._history.unheard(self._briefing.instructions_for([*named, *changed])):
            self._agent.record(Step(prompt=standing_text(found), standing=found))

    async def _usable_reply(self) -> ParsedReply | BadReply:
        """Ask until a reply can be used, each time with a changed request. In the end, give the last bad one."""
        bad_replies: list[BadReply] = []
        while isinstance(reply := await self._read(brief=bool(bad_replies)), BadReply):
            bad_replies.append(reply)
            if len(bad_replies) == _MAX_BAD_REPLIES:
                break
            self._emit(Notice(f"The model's reply was {reply.label}. Asking again."))
            if len(bad_replies) == _BAD_REPLIES_BEFORE_TEXT and BadReply.CUT_OFF not in bad_replies:
                self._describe_tools()  # The server's own parser may be what loses the calls.
            self._agent.record(Step(prompt=reply.note.format(tools=", ".join(tool.name for tool in self._offered))))
        return reply

    async def _read(self, brief: bool) -> ParsedReply | BadReply:
        try:
            return interpret(await self._window.ask(self, brief=brief), self._schemas)
        except MalformedCall:
            return BadReply.MALFORMED
        except ToolsUnsupported:
            if self._transcript.calls_as_text:
                raise
        self._describe_tools()
        return await self._read(brief)

    def _describe_tools(self) -> None:
        if not self._transcript.calls_as_text:
            self._emit(Notice("From here on the tools are described in the prompt, and calls are read from the text."))
            self._transcript = self._new_transcript(calls_as_text=True)

    def _new_transcript(self, calls_as_text: bool) -> Transcript:
        system = system_prompt(self._model, self._instructions, self._offered if calls_as_text else ())
        return Transcript(system, self._model, calls_as_text)
