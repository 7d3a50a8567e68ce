"""Putting the best attempt on the disk as one edit, and saying what came of it."""

from coding_agent.agent.guided.attempts.attempt import Attempt
from coding_agent.agent.guided.report import Outcome, describe_patch, diff_of
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.code.edit.patch import Patch
from coding_agent.core.actions import Edit
from coding_agent.core.history import Confidence
from coding_agent.core.messages import ToolCall

MAX_TOLD = 3  # Problems.


async def apply(attempt: Attempt, judge: Judge, confidence: Confidence | None) -> Outcome:
    turn, patch = judge.turn, attempt.patch
    if not patch.changed:
        text = "I changed nothing: the model left the code as it was. Name the file or function."
        return Outcome(text, failed=True, asks_where=True)
    if not attempt.is_sound:
        return Outcome(f"I changed nothing, since my best attempt was unsound.\n\n{attempt.blocking[0]}", failed=True)
    still_open = [f"Still open, in {problem}" for problem in attempt.still_open[:MAX_TOLD]]
    if turn.planning:
        return Outcome("\n\n".join([f"I would make this change:\n\n````diff\n{diff_of(patch)}````", *still_open]))
    if refusal := await _submit_edit(turn, judge, patch):
        return refusal
    if refused := [path for path in patch.changed if path not in turn.agent.history.changed_this_turn]:
        patch = patch.with_files(*map(patch.original, refused))
        text = f"{describe_patch(patch)}\n\nI left {', '.join(refused)} unchanged."
        return Outcome(text, patch=patch, confidence=Confidence("unsure", "Only a part of the change is applied."))
    text = "\n\n".join([describe_patch(patch), *still_open])
    return Outcome(text, attempt.is_unfinished, patch, confidence)


async def _submit_edit(turn: Turn, judge: Judge, patch: Patch) -> Outcome | None:
    """Apply the patch as one edit. Return None if it is applied, and else the reason.

    Where no copy could be tested, the check runs on the project itself, and an edit that breaks it is taken back.
    """
    checks = turn.project.checks
    before, after = await judge.tests(turn.untouched), await judge.tests(patch)  # Each runs once a turn.
    if after is None:
        await checks.before_edit()
    result = await turn.call(_as_a_call(patch), Edit(patch.changes()))
    if result.status != "ok":
        return Outcome(f"I changed nothing. {result.text}", failed=result.status == "failed")
    if after is not None:
        await checks.adopt_trials(before, after, patch)
        return None
    check = await checks.verify()
    if check and checks.baseline and checks.broken and await checks.restore({}):
        return Outcome(f"I took my edit back. {check.detail}", failed=True)
    return None


def _as_a_call(patch: Patch) -> ToolCall:
    """The native call that stands for the edit, so that any front end or protocol can show it."""
    first, path = patch.changed[0], ", ".join(patch.changed)
    if patch.is_new(first):
        return ToolCall("write_file", {"path": path, "content": patch.document(first).text})
    hunk = diff_of(patch).split("\n@@")[1:2]
    lines = "".join(hunk).split("\n")[1:]
    old, new = ("\n".join(line[1:] for line in lines if line[:1] in (" ", sign)) for sign in "-+")
    return ToolCall("str_replace", {"path": path, "old_str": old, "new_str": new})
