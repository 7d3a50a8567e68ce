"""Every request with the history passes through here, so that none is too large for the model's window."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from coding_agent.agent.calls.shapes import find_calls
from coding_agent.agent.context.compaction import Compaction
from coding_agent.agent.context.digest import notes_tokens
from coding_agent.agent.context.meter import Meter, message_bytes, schema_bytes
from coding_agent.agent.context.trimming import clip
from coding_agent.agent.loop import Agent
from coding_agent.core.budget import Budget
from coding_agent.core.errors import AgentError, ContextOverflow, ProviderError
from coding_agent.core.events import Notice
from coding_agent.core.history import Step, Task
from coding_agent.core.messages import Message, Reply, Request
from coding_agent.core.ports import TurnProtocol

Tail = tuple[Message, ...]

_SUMMARY_REQUEST = (
    "Older messages will now be removed. Without calling a tool, summarise for yourself in under {words} words: "
    "the user's standing rules, what you found and did, and what is left to do."
)
_RECENT_CALLS = "Since then you have made these calls, which will stay in view with their results: {calls}\n"
_MIN_REPLY_TOKENS = 200
_OVERFLOW_RETRIES = 3


class ContextWindow:
    def __init__(self, agent: Agent, budget: Budget, forget_files: Callable[[], None]) -> None:
        self._agent = agent
        self._history = agent.history
        self._emit = agent.emit
        self._budget, self._forget_files = budget, forget_files
        self._meter = Meter(budget)

    async def ask(self, protocol: TurnProtocol, tail: Tail = (), **request_fields: Any) -> Reply:
        """Send the protocol's request and the tail, with room made first, and again if the server finds none."""
        if self._tokens(protocol, self._history.steps, tail) > self._limit:
            await self._make_room(protocol, tail)
        for _ in range(_OVERFLOW_RETRIES):
            wanted = replace(self._request(protocol, self._history.steps, tail), **request_fields)
            try:
                reply = await self._send(wanted, tail)
            except ContextOverflow:
                if not self._shrink(protocol, tail):
                    break
            else:
                if not _filled_the_window(wanted, reply) or not self._shrink(protocol, tail, gently=True):
                    return reply
        raise ContextOverflow(
            f"The request does not fit the model's window of {self._budget.window:,} tokens, even after compacting. "
            "Send less at once, or raise --context."
        )

    def admit(self, protocol: TurnProtocol, task: Task) -> None:
        """Refuse a task that would leave no room to work, even in an empty conversation."""
        room = self._limit - self._tokens(protocol, [], ())
        needed = self._budget.tokens(task.prompt)
        if needed > room:
            self._forget_files()  # The model will not see those that were attached.
            raise AgentError(
                f"This message is too large: about {needed:,} tokens, and the window of {self._budget.window:,} has "
                f"room for {max(room, 0):,}. Shorten it, put the text in a file and name that, or raise --context."
            )

    async def compact(self, protocol: TurnProtocol) -> None:
        """Summarise all but the latest task and its last step, however much room is left."""
        compaction = Compaction(self._history.steps, self._budget, recent_tokens=0)
        if self._tokens(protocol, compaction.digested(), ()) < self._tokens(protocol, self._history.steps, ()):
            notes = await self._summarise(protocol, compaction)
            if not self._adopt(protocol, compaction.digested(notes), ()):
                self._adopt(protocol, compaction.digested(), ())
        else:
            self._emit(Notice("There is nothing to compact yet."))

    def usage(self, protocol: TurnProtocol) -> dict[str, int]:
        """The tokens in use, by part."""
        request = protocol.request()
        sizes = {"system prompt": 0, "tools": schema_bytes(request.tools), "messages": 0, "tool results": 0}
        for message in request.messages:
            part = {"system": "system prompt", "tool": "tool results"}.get(message.role, "messages")
            sizes[part] += message_bytes(message)
        scale = self._meter.tokens(request) / sum(sizes.values())
        return {part: round(size * scale) for part, size in sizes.items()}

    @property
    def _limit(self) -> int:
        return self._budget.window - self._budget.reply

    async def _send(self, request: Request, tail: Tail) -> Reply:
        room = self._budget.window - self._meter.tokens(request)
        if room < min(request.max_tokens, _MIN_REPLY_TOKENS):
            raise ContextOverflow
        reply = await self._agent.ask(replace(request, max_tokens=min(request.max_tokens, room)), tail)
        self._meter.correct(request, reply.usage.prompt_tokens)
        return reply

    async def _make_room(self, protocol: TurnProtocol, tail: Tail) -> None:
        """Free a lot at once, because the server must read everything after the first change again."""
        free = self._limit - self._tokens(protocol, [], tail)
        compaction = Compaction(self._history.steps, self._budget, recent_tokens=free // 5)
        halfway = (self._tokens(protocol, compaction.essentials(), tail) + self._limit) // 2
        steps, notes = compaction.masked(), ""
        if compaction.reading_at_stake > self._budget.result // 2:
            notes = await self._summarise(protocol, compaction)  # Without notes it would all be read again.
            steps = compaction.digested(notes)
        elif self._tokens(protocol, steps, tail) > min(halfway, self._limit):
            gain = self._tokens(protocol, steps, tail) - self._tokens(protocol, compaction.digested(), tail)
            if gain > notes_tokens(self._budget):
                notes = await self._summarise(protocol, compaction)
            steps = compaction.digested(notes) if gain > 0 else steps
        # Eating into the reply's room is better than cutting what the model has not seen yet.
        for smaller in compaction.last_resorts(notes):
            if self._tokens(protocol, steps, tail) <= self._budget.window - self._budget.reply // 2:
                break
            steps = smaller
        else:
            if self._tokens(protocol, steps, tail) > self._budget.window - _MIN_REPLY_TOKENS:
                return  # The tail is too large for any history, so none is given up for it.
        self._adopt(protocol, steps, tail)

    def _shrink(self, protocol: TurnProtocol, tail: Tail, gently: bool = False) -> bool:
        """Halve the history without the server's help, or get as near as we can.

        The server has found the window full.
        """
        now = self._tokens(protocol, self._history.steps, tail)
        fixed = self._tokens(protocol, [], tail)
        if fixed > self._budget.window - _MIN_REPLY_TOKENS or (gently and now - fixed < self._budget.window // 8):
            return False
        compaction = Compaction(self._history.steps, self._budget, recent_tokens=0)
        options = [compaction.masked(), compaction.digested(), *compaction.last_resorts("")]
        sizes = [self._tokens(protocol, steps, tail) for steps in options]
        enough = max((now + fixed) // 2, min(sizes))
        return self._adopt(protocol, next(o for o, size in zip(options, sizes, strict=True) if size <= enough), tail)

    async def _summarise(self, protocol: TurnProtocol, compaction: Compaction) -> str:
        """The model's notes, or "". The request extends one that was sent before, so it is mostly in the cache."""
        tokens = notes_tokens(self._budget)
        request = self._summary_request(protocol, Compaction(self._history.steps, self._budget, recent_tokens=0))
        if self._meter.tokens(request) + tokens > self._budget.window:
            request = self._summary_request(protocol, compaction)
        self._emit(Notice("Summarising the conversation to make room."))
        try:
            reply = await self._send(replace(request, format=None, brief=True, shown=False), request.messages[-1:])
        except ProviderError:
            return ""
        notes = reply.message.content.strip()
        if reply.message.calls or any(find_calls(notes)):
            return ""
        return notes[: max(notes.rfind("\n"), notes.rfind(". ") + 1)] if reply.cut_off else notes

    def _summary_request(self, protocol: TurnProtocol, compaction: Compaction) -> Request:
        """Build the request for the model's notes.

        It names the recent calls, which it does not hold, or the notes would list them as still to do.
        """
        tokens = notes_tokens(self._budget)
        calls = clip("; ".join(compaction.recent_calls), self._budget.size(tokens // 4))
        text = (_RECENT_CALLS.format(calls=calls) if calls else "") + _SUMMARY_REQUEST.format(words=tokens // 3)
        return replace(self._request(protocol, compaction.before_recent(), (Message("user", text),)), max_tokens=tokens)

    def _adopt(self, protocol: TurnProtocol, steps: list[Step], tail: Tail) -> bool:
        before = self._tokens(protocol, self._history.steps, tail)
        after = self._tokens(protocol, steps, tail)
        if after >= before:
            return False
        self._history.replace(steps, before, after)
        self._forget_files()
        return True

    def _tokens(self, protocol: TurnProtocol, steps: list[Step], tail: Tail) -> int:
        return self._meter.tokens(self._request(protocol, steps, tail))

    def _request(self, protocol: TurnProtocol, steps: list[Step], tail: Tail) -> Request:
        """Return what would be sent if the history were these steps. Only the protocol knows which parts it shows."""
        actual, self._history.steps = self._history.steps, steps
        try:
            request = protocol.request()
        finally:
            self._history.steps = actual
        return replace(request, messages=request.messages + tail)


def _filled_the_window(request: Request, reply: Reply) -> bool:
    """Whether the reply was cut off well before the length that it was allowed."""
    return reply.cut_off and 0 < reply.usage.output_tokens < request.max_tokens * 0.9
