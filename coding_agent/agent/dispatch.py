"""One call's trip: prepared by its tool, judged by the guard, approved by the user, and run under a checkpoint."""

import logging
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from coding_agent.agent.hooks import Hooks
from coding_agent.core.actions import Action, Approval, Command, Edit, Question, Verdict
from coding_agent.core.errors import AgentError, ToolError
from coding_agent.core.events import CallFinished, CallStarted, Listener
from coding_agent.core.history import ToolResult
from coding_agent.core.messages import Effect, ToolCall, ToolSchema
from coding_agent.core.ports import Approver, Prepared, Retry, Tool
from coding_agent.guard.paths import OutsideProject, Refusal, nearby_place
from coding_agent.guard.policy import Guard
from coding_agent.workspace.checkpoints import Checkpoints

T = TypeVar("T")

_OBSERVING_SECONDS = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dispatcher:
    tools: Sequence[Tool]
    prepare_action: Callable[[Action], Prepared]  # For actions that a protocol has worked out by itself.
    guard: Guard
    remember: Callable[[Iterable[str]], None]
    checkpoints: Checkpoints
    approver: Approver | None
    emit: Listener
    hooks: Hooks
    _asked_to_open: set[Path] = field(default_factory=set)

    @property
    def schemas(self) -> tuple[ToolSchema, ...]:
        return tuple(tool.schema for tool in self.tools)

    def effect(self, call: ToolCall) -> Effect:
        return next((schema.effect for schema in self.schemas if schema.name == call.name), "unknown")

    async def run(self, call: ToolCall, action: Action | None = None) -> ToolResult:
        self.emit(CallStarted(call, _is_check(action)))
        result = await self.run_quietly(call, action)
        self.emit(CallFinished(call, result))
        return result

    async def run_quietly(self, call: ToolCall, action: Action | None = None) -> ToolResult:
        """With an `action`, the protocol has worked it out already, and the call only stands for it."""
        return await self.catching(call, self._prepare_and_run(call, action))

    async def _prepare_and_run(self, call: ToolCall, action: Action | None) -> ToolResult:
        prepared = await self.prepare_call(call) if action is None else self.prepare_action(action)
        return await self.run_prepared(prepared, [call])

    async def look(self, tool: str, path: str) -> str:
        """Read on the user's behalf, outside any turn."""
        return (await self.run_prepared(await self.prepare_call(ToolCall(tool, {"path": path})))).text

    async def observe(self, command: str) -> str:
        """The output of a command of our own, if the guard finds it read-only and it succeeds. Otherwise ""."""
        prepared = self.prepare_action(Command(command, _OBSERVING_SECONDS))
        verdict = self.guard.judge(prepared.action)
        if verdict.decision == "allow" and verdict.read_only:
            with suppress(ToolError, OSError):
                result = await prepared.run(verdict)
                return result.text if isinstance(result, ToolResult) and result.status == "ok" else ""
        return ""

    async def prepare_call(self, call: ToolCall) -> Prepared:
        tool = self._tool_named(call.name)
        while True:
            try:
                return await tool.prepare(call.arguments)
            except OutsideProject as outside:
                if not await self._open(outside.resolved):
                    raise

    async def _open(self, wanted: Path) -> bool:
        """Ask, once, to open a neighbour of the project. Return whether the user did."""
        paths = self.guard.paths
        place = nearby_place(paths.root, wanted)
        if self.approver is None or place is None or place in self._asked_to_open or paths.is_secret(wanted):
            return False
        self._asked_to_open.add(place)
        question = f"{place} is outside the project. Let the agent read and change it, until you leave?"
        if not await self.approver.confirm(question):
            return False
        paths.open(place)
        return True

    def _tool_named(self, name: str) -> Tool:
        for tool in self.tools:
            if tool.schema.name == name:
                return tool
        names = ", ".join(schema.name for schema in self.schemas if schema.advertised)
        raise ToolError(f"There is no tool {name!r}. The tools are {names}.")

    async def catching(self, call: ToolCall, work: Awaitable[T]) -> T | ToolResult:
        """The work's outcome, with a failure as the call's result. No result leaves here with a secret in it."""
        outcome = await self._or_failure(call, work)
        if not isinstance(outcome, ToolResult):
            return outcome
        mask = self.guard.paths.secrets.mask
        return replace(outcome, text=mask(outcome.text), summary=mask(outcome.summary))

    async def _or_failure(self, call: ToolCall, work: Awaitable[T]) -> T | ToolResult:
        try:
            return await work
        except Refusal as refusal:
            return ToolResult(str(refusal), "refused")
        except (ToolError, OSError) as error:
            return ToolResult(str(error), "failed")
        except AgentError:
            raise
        except Exception as error:
            log.exception("%s failed", call.name)
            return ToolResult(f"{call.name} failed with an internal error ({type(error).__name__}).", "failed")

    async def run_prepared(self, prepared: Prepared, calls: Sequence[ToolCall] = ()) -> ToolResult:
        """Let the guard, the formatters, the hooks and the user have their say, and then run the action.

        `calls` are those that it stands for. Without any, it is the user's own, and no hook runs.
        """
        verdict = self.guard.judge(prepared.action)
        if prepared.finalize and verdict.decision != "deny":
            prepared = await prepared.finalize()
            verdict = self.guard.judge(prepared.action)
        verdict = self.checkpoints.ask_before_loss(prepared.action, verdict)
        verdict = await self.hooks.before(calls, prepared.action, verdict)
        result = await self._act_on(prepared, verdict)
        if result.status in ("refused", "blocked") or _is_check(prepared.action):
            return result
        return await self.hooks.after(calls, prepared.action, result)

    async def _act_on(self, prepared: Prepared, verdict: Verdict) -> ToolResult:
        if verdict.decision == "allow":
            return await self._run_checkpointed(prepared, verdict)
        if verdict.decision == "deny":
            return ToolResult(f"Refused: {verdict.reason}", "refused")
        if self.approver is None:
            text = f"Not done: this needs approval, and nobody is here to give it. {verdict.reason}"
            return ToolResult(text, "blocked", summary=f"needs approval: {verdict.reason} {verdict.remedy}")
        approval = await self.approver.approve(Question(prepared.action, verdict, prepared.diff))
        if approval.answer == "no":
            return _said_no(approval.reason)
        if approval.answer == "always":
            self.remember(verdict.rules)
        if approval.declined and isinstance(prepared.action, Edit):
            return await self._run_in_part(prepared.action, verdict, approval)
        return await self._run_checkpointed(prepared, verdict)

    async def _run_checkpointed(self, prepared: Prepared, verdict: Verdict) -> ToolResult:
        if verdict.read_only:
            outcome = await prepared.run(verdict)
            changed = list[Path]()
            diff = ""
        else:
            async with self.checkpoints.recording(prepared.action) as recorded:
                outcome = await prepared.run(verdict)
            changed, diff = recorded.paths, recorded.diff
        result = await self._offer(outcome) if isinstance(outcome, Retry) else outcome
        paths = tuple(dict.fromkeys([*map(self.guard.paths.display, changed), *result.changed]))
        return replace(result, changed=paths, diff=diff + result.diff, read_only=verdict.read_only)

    async def _run_in_part(self, edit: Edit, verdict: Verdict, approval: Approval) -> ToolResult:
        rest = _without_files(edit, approval.declined)
        if not rest.changes:
            return _said_no(approval.reason)
        result = await self._run_checkpointed(self.prepare_action(rest), verdict)
        left_out = [self.guard.paths.display(change.path) for change in edit.changes if change not in rest.changes]
        return _tell_of_declined(result, left_out, approval.reason)

    async def _offer(self, retry: Retry) -> ToolResult:
        """Offer a second attempt at a call.

        If the user refuses the second attempt, the first one's result stands, with the user's reason.
        """
        second = await self.run_prepared(retry.again)
        if second.objection:
            return replace(retry.result, text=f"{retry.result.text}\n{second.text}", objection=second.objection)
        return retry.result if second.status in ("refused", "blocked") else second


def _is_check(action: Action | None) -> bool:
    return isinstance(action, Command) and action.source != "model"


def _said_no(reason: str) -> ToolResult:
    text = f"The user said no: {reason}" if reason else "The user said no."
    return ToolResult(text, "refused", objection=reason)


def _without_files(edit: Edit, declined: Collection[Path]) -> Edit:
    """Return the rest of the edit. If a new file is declined, nothing is deleted, since that may be half of a move."""
    declines_new_file = any(change.before is None and change.path in declined for change in edit.changes)
    rest = [change for change in edit.changes if change.path not in declined]
    if declines_new_file:
        rest = [change for change in rest if not change.deletes]
    return Edit(tuple(rest))


def _tell_of_declined(result: ToolResult, names: Sequence[str], reason: str) -> ToolResult:
    """Add to the result of the rest of the edit what was left out, and why."""
    files = ", ".join(names)
    objection = f"Not {files}: {reason}" if reason else f"Leave {files} unchanged."
    text = f"{result.text}\nThe user refused part of the edit. {objection}"
    return replace(result, text=text, objection=objection, summary=f"{result.summary}; not {files}")
