"""Judging the whole patch before anyone sees it: by reading it, by holding it to the request, and by running it."""

from collections.abc import Sequence

from coding_agent.agent.guided.plan.step import PlanStep
from coding_agent.agent.guided.turn import GuidedTurn
from coding_agent.agent.guided.validate.overreach import cut_out, overreach
from coding_agent.agent.guided.validate.starts import start_problems
from coding_agent.agent.guided.validate.trials import Trials
from coding_agent.agent.guided.validate.unfinished import unfinished
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.validate import Problem


async def validate(turn: GuidedTurn, patch: Patch, steps: Sequence[PlanStep], trials: Trials) -> list[Problem]:
    """The problems of the first sort that has any, since the later sorts would only echo them."""
    problems = await overreach(turn.intent, patch, steps)
    problems = problems or (await unfinished(turn.intent, patch, steps))
    if patch.changed and not any(problem.blocks for problem in problems):
        is_confined = turn.project.sandbox.state == "on"  # Otherwise a start could reach a real database or server.
        found = (await start_problems(patch, trials)) if is_confined else []
        if not any(problem.blocks for problem in found):
            found = (await trials.broken_tests(patch)) + found
        problems = found + problems
    problems = problems or (await diagnostics(turn, patch))
    return problems + (await cut_out(turn.intent, patch))


async def diagnostics(turn: GuidedTurn, patch: Patch, paths: Sequence[str] = ()) -> list[Problem]:
    """A language server's new errors, or all of them in `paths`. It sees one changed file at a time."""
    changed = list(filter(is_own_code, patch.changed))
    if turn.intent.is_about_types:
        paths = paths or changed
    problems = []
    for path in paths or (changed if len(changed) == 1 and turn.project.diagnostics else []):
        before, document = "" if paths else patch.original(path).text, patch.document(path)
        for found in await turn.project.servers.new_problems(patch.paths.resolve(path), before, document.text) or []:
            line = "".join(document.lines[found.line - 1 : found.line]).strip()
            problems.append(Problem(path, f"`{line}` has an error: {found.summary}", found.line, blocks=False))
    return problems
