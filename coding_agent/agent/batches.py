"""The calls of one reply: reads share their room in the window, and edits are approved and written as one."""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from coding_agent.agent.dispatch import Dispatcher
from coding_agent.core.actions import Action, Edit
from coding_agent.core.budget import Budget
from coding_agent.core.events import CallFinished, CallStarted
from coding_agent.core.history import ToolResult
from coding_agent.core.messages import ToolCall
from coding_agent.core.ports import Prepared
from coding_agent.tools.files.pending import PendingEdits

DOUBLED = ToolResult("Not run again: the same call is earlier in this reply.", summary="sent twice", read_only=True)


@dataclass(frozen=True)
class Batches:
    dispatcher: Dispatcher
    budget: Budget
    pending: PendingEdits
    combine: Callable[[Edit], Prepared]

    async def run(self, calls: Sequence[ToolCall], action: Action | None = None) -> AsyncIterator[ToolResult]:
        """One result for each call, in order."""
        if len(calls) == 1:
            yield await self.dispatcher.run(calls[0], action)
            return
        doubled = self._doubled(calls)
        results = self._run_distinct([call for index, call in enumerate(calls) if index not in doubled])
        for index in range(len(calls)):
            yield DOUBLED if index in doubled else await anext(results)
        await anext(results, None)

    def _doubled(self, calls: Sequence[ToolCall]) -> set[int]:
        """Calls that repeat those just before them, and edits that repeat the last one of their file."""
        doubled, said = set[int](), [(call.name, call.arguments) for call in calls]
        last_edit: dict[str, object] = {}
        for index, call in enumerate(calls):
            if self.dispatcher.effect(call) == "edits":
                path = str(call.arguments.get("path"))
                doubled |= {index} if last_edit.get(path) == said[index] else set()
                last_edit[path] = said[index]
            for length in range(1, min(index, len(said) - index) + 1):
                if said[index] == said[index - length] and said[index - length : index] == said[index : index + length]:
                    doubled.update(range(index, index + length))
        return doubled

    async def _run_distinct(self, calls: list[ToolCall]) -> AsyncIterator[ToolResult]:
        room = self.budget.results
        sharing = sum(self.dispatcher.effect(call) != "edits" for call in calls)
        for effect, adjacent in groupby(calls, self.dispatcher.effect):
            group = list(adjacent)
            if effect == "edits":
                async for result in self._edit(group):
                    yield result
                continue
            for part in [group] if effect == "reads" else [[call] for call in group]:
                for result in await self._share(part, room * len(part) // sharing):
                    room, sharing = room - self.budget.tokens(result.text), sharing - 1
                    yield result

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
        for call, result in zip(calls, results, strict=True):
            self.dispatcher.emit(CallStarted(call))
            self.dispatcher.emit(CallFinished(call, result))
        return results

    async def _edit(self, calls: list[ToolCall]) -> AsyncIterator[ToolResult]:
        while calls:
            try:
                plans = await self._plan_edits(calls)
            finally:
                combined = self.pending.take()
            batch, calls = calls[: len(plans)], calls[len(plans) :]
            for call in batch:
                self.dispatcher.emit(CallStarted(call))
            results = await self._write(batch, plans, combined)
            for call, result in zip(batch, results, strict=True):
                self.dispatcher.emit(CallFinished(call, result))
            for result in results:
                yield result

    async def _plan_edits(self, calls: list[ToolCall]) -> list[Prepared | ToolResult]:
        """Prepare each on top of those before it, up to one that needs those on the disk, as a rename does."""
        plans: list[Prepared | ToolResult] = []
        for call in calls:
            plan = await self.dispatcher.catching(call, self.dispatcher.plan(call))
            if isinstance(plan, Prepared):
                assert isinstance(plan.action, Edit), "a tool whose effect is to edit prepares edits"
                if not self.pending.follows(plan.action):
                    break
                self.pending.add(*plan.action.changes)
            plans.append(plan)
        return plans

    async def _write(
        self, calls: list[ToolCall], plans: list[Prepared | ToolResult], combined: Edit
    ) -> list[ToolResult]:
        ready = [plan for plan in plans if isinstance(plan, Prepared)]
        if not ready:
            return [plan for plan in plans if isinstance(plan, ToolResult)]

        async def attempt() -> ToolResult:
            return await self.dispatcher.attempt(ready[0] if len(ready) == 1 else self.combine(combined), calls)

        whole = await self.dispatcher.catching(calls[0], attempt())
        return [plan if isinstance(plan, ToolResult) else self._part_of(whole, plan, ready) for plan in plans]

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
