"""Our own record of a turn, made from what ran and not from what the model says."""

from coding_agent.agent.loop import Agent
from coding_agent.core.errors import AgentError
from coding_agent.core.history import Confidence, Ending, FileReport, Step, TurnReport
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.checkpoints import Checkpoints

_UNPROVEN = Confidence("unsure", "The change was not verified. Read the diff.")


async def report_turn(ending: Ending, agent: Agent, checkpoints: Checkpoints, paths: PathPolicy) -> TurnReport:
    results = [result for step in agent.steps if not _is_trial(step) for result in step.results]
    # A check that nobody could approve is reported as not run. It does not leave the task unfinished.
    blocked = any(result.status == "blocked" for step in agent.steps if not step.hidden for result in step.results)
    try:  # The checkpoints also know what an interrupted call changed, and what was changed back.
        files = await checkpoints.end_turn()
    except AgentError:
        files = FileReport(changed=tuple(sorted({name for result in results for name in result.changed})))
    return TurnReport(
        ending.answer,
        "blocked" if blocked and ending.stop_reason == "answered" else ending.stop_reason,
        checkpoints=checkpoints.turn,
        files_changed=files.changed,
        files=files,
        commands=tuple(result.ran for result in results if result.ran),
        check=ending.check,
        confidence=(ending.confidence or _UNPROVEN) if files.changed else None,
        usage=agent.account.usage,
    )


def _is_trial(step: Step) -> bool:
    """Return whether a step ran on a throwaway copy, and so did nothing to the project."""
    return step.hidden and any(call.arguments.get("trial") for call in step.calls)
