"""The calls of one reply: reads share their room, edits are written as one, and a call that fails stops the rest."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from coding_agent.agent.dispatch import Dispatcher
from coding_agent.core.actions import Action, Command, Edit
from coding_agent.core.budget import Budget
from coding_agent.core.events import CallFinished, CallStarted
from coding_agent.core.history import ToolResult
from coding_agent.core.messages import ToolCall
from coding_agent.core.ports import Prepared
from coding_agent.tools.editor import NO_CHANGE, PendingEdits

DOUBLED = ToolResult("Not run again: the same call is earlier in this reply.", summary="sent twice", read_only=True)
NOT_WRITTEN = ToolResult(
    "Not written: the edits of one reply land together, and another failed. Send this one again with it.",
    "cancelled",
    "another edit of the same reply failed",
)
_SETBACKS = {"failed": "failed", "refused": "was refused", "blocked": "needs approval"}


@dataclass(frozen=True)
class Batches:
    dispatcher: Dispatcher
    budget: Budget
    pending: PendingEdits
    combine: Callable[[Edit], Prepared]

    async def run(
        self, calls: Sequence[ToolCall], action: Action | None = None, earlier: Sequence[ToolResult] = ()
    ) -> AsyncIterator[ToolResult]:
        """Yield one result for each call, in order.

        `earlier` are those of the same reply's calls that have run already.
        """
        _honour_cancel()
        if len(calls) == 1 and not _setback(earlier):
            yield await self.dispatcher.run(calls[0], action)
            return
        doubled, so_far = self._doubled(calls), list(earlier)
        results = self._run_distinct([call for index, call in enumerate(calls) if index not in doubled], so_far)
        for index in range(len(calls)):
            so_far.append(DOUBLED if index in doubled else await anext(results))
            yield so_far[-1]
        await anext(results, None)

    def _doubled(self, calls: Sequence[ToolCall]) -> set[int]:
        """Calls that repeat those just before them, and edits that repeat the last one of their file."""
        doubled = set[int]()
        said = [(call.name, call.arguments) for call in calls]
        last_edit: dict[str, object] = {}
        for index, call in enumerate(calls):
            if self.dispatcher.effect(call) == "edits":
                path = str(call.arguments.get("path"))
                if last_edit.get(path) == said[index]:
                    doubled.add(index)
                last_edit[path] = said[index]
            for length in range(1, min(index, len(said) - index) + 1):
                if said[index] == said[index - length] and said[index - length : index] == said[index : index + length]:
                    doubled.update(range(index, index + length))
        return doubled

    async def _run_distinct(self, calls: list[ToolCall], so_far: Sequence[ToolResult]) -> AsyncIterator[ToolResult]:
        """`so_far` grows with each result that is yielded."""
        room = self.budget.results
        sharing = sum(self.dispatcher.effect(call) != "edits" for call in calls)
        while calls:
            _honour_cancel()
            group = self._next_group(calls)
            is_edit = self.dispatcher.effect(group[0]) == "edits"
            if (setback := _setback(so_far)) and not await self._only_looks(group[0]):
                results = self._announce(group, [_skipped(setback)] * len(group))
            elif is_edit:
                results = await self._edit(group)
            else:
                results = await self._share(group, room * len(group) // sharing)
            if not is_edit:
                room -= sum(self.budget.tokens(result.text) for result in results)
                sharing -= len(results)
            calls = calls[len(results) :]
            for result in results:
                yield result

    def _next_group(self, calls: list[ToolCall]) -> list[ToolCall]:
        """The reads or the edits at the start, or else the first call alone."""
        effect, adjacent = next(groupby(calls, self.dispatcher.effect))
        return list(adjacent) if effect in ("reads", "edits") else calls[:1]

    async def _only_looks(self, call: ToolCall) -> bool:
        if all(call.name != schema.name for schema in self.dispatcher.schemas):
            return True  # Its result only names the real tools.
        effect = self.dispatcher.effect(call)
        if effect != "runs":
            return effect == "reads"
        plan = await self.dispatcher.catching(call, self.dispatcher.prepare_call(call))
        if not isinstance(plan, Prepared) or not isinstance(plan.action, Command):  # It may be meant to stop a job.
            return False
        verdict = self.dispatcher.guard.judge(plan.action)
        return verdict.decision == "allow" and verdict.read_only

    def _announce(self, calls: list[ToolCall], results: list[ToolResult]) -> list[ToolResult]:
        for call, result in zip(calls, results, strict=True):
            self.dispatcher.emit(CallStarted(call))
            self.dispatcher.emit(CallFinished(call, result))
        return results

    async def _share(self, calls: list[ToolCall], room: int) -> list[ToolResult]:
        """Each gets an equal share of the room. Reads that needed more are made again with what the others left."""
        if len(calls) == 1:
            with self.budget.limited(room):
                return [await self.dispatcher.run(calls[0])]
        with self.budget.limited(room // len(calls)):
            results = [await self.dispatcher.run_quietly(call) for call in calls]
        cut = [index for index, result in enumerate(results) if result.partial]
        spare = room - sum(self.budget.tokens(result.text) for result in results)
        for done, index in enumerate(cut if len(cut) < len(calls) else ()):
            had = self.budget.tokens(results[index].text)
            with self.budget.limited(max(had + spare // (len(cut) - done), room // len(calls))):
                results[index] = await self.dispatcher.run_quietly(calls[index])
            spare -= self.budget.tokens(results[index].text) - had
        return self._announce(calls, results)

    async def _edit(self, calls: list[ToolCall]) -> list[ToolResult]:
        """The results of the first edits, as many as can be written as one."""
        try:
            plans = await self._plan_edits(calls)
        finally:
            combined = self.pending.take()
        batch = calls[: len(plans)]
        for call in batch:
            self.dispatcher.emit(CallStarted(call))
        results = await self._write(batch, plans, combined)
        for call, result in zip(batch, results, strict=True):
            self.dispatcher.emit(CallFinished(call, result))
        return results

    async def _plan_edits(self, calls: list[ToolCall]) -> list[Prepared | ToolResult]:
        """Prepare each on top of those before it, up to one that needs those on the disk, as a rename does."""
        plans: list[Prepared | ToolResult] = []
        for call in calls:
            plan = await self.dispatcher.catching(call, self.dispatcher.prepare_call(call))
            if isinstance(plan, Prepared):
                assert isinstance(plan.action, Edit), "a tool whose effect is to edit prepares edits"
                if not self.pending.patch.is_base_of(plan.action):
                    break
                self.pending.add(plan.action)
            plans.append(plan)
        return plans

    async def _write(
        self, calls: list[ToolCall], plans: list[Prepared | ToolResult], combined: Edit
    ) -> list[ToolResult]:
        ready = [plan for plan in plans if isinstance(plan, Prepared)]
        misses = [plan for plan in plans if isinstance(plan, ToolResult)]
        if not ready or _setback(misses):
            return [plan if isinstance(plan, ToolResult) else NOT_WRITTEN for plan in plans]
        whole = await self.dispatcher.catching(calls[0], self._run_as_one(calls, ready, combined))
        return [plan if isinstance(plan, ToolResult) else self._part_of(whole, plan, ready) for plan in plans]

    async def _run_as_one(self, calls: list[ToolCall], ready: list[Prepared], combined: Edit) -> ToolResult:
        prepared = ready[0] if len(ready) == 1 else self.combine(combined)
        return await self.dispatcher.run_prepared(prepared, calls)

    def _part_of(self, whole: ToolResult, plan: Prepared, ready: list[Prepared]) -> ToolResult:
        """Each result names its own call's files, and the last also tells of the whole."""
        if len(ready) == 1 or whole.status != "ok":
            return whole if plan is ready[-1] else replace(whole, text="Not done.", objection="")
        assert isinstance(plan.action, Edit)
        names = [self.dispatcher.guard.paths.display(change.path) for change in plan.action.changes]
        own = f"Done in {names[0] if len(names) == 1 else f'{len(names)} files'}."
        if declined := [name for name in names if whole.objection and name not in whole.changed]:
            own = f"Not done in {', '.join(declined)}: the user refused it."
        if plan is not ready[-1]:
            return ToolResult(own, "refused" if declined == names else "ok")
        return replace(whole, text=f"{own} With the edits before it:\n{whole.text}")


def _setback(results: Sequence[ToolResult]) -> str:
    """What went wrong with one of these calls, if anything did. An edit that is in place already is no setback."""
    for result in results:
        if result.status in _SETBACKS and result.text != NO_CHANGE:
            return _SETBACKS[result.status]
        if result.objection:
            return "was refused in part"
    return ""


def _skipped(setback: str) -> ToolResult:
    reason = f"an earlier call of this reply {setback}"
    return ToolResult(f"Not done, since {reason}. Send it again if it still makes sense.", "cancelled", reason)


def _honour_cancel() -> None:
    """Raise a cancellation that was swallowed.

    A library may swallow a cancellation, as `asyncio.wait_for` can before Python 3.12. No call starts after one.
    """
    task = asyncio.current_task()
    if task and task.cancelling():
        raise asyncio.CancelledError
