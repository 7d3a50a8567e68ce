"""Carrying out one step of the plan, in memory."""

from coding_agent.agent.guided.draft.code import draft_code
from coding_agent.agent.guided.draft.tests import draft_test
from coding_agent.agent.guided.draft.text import draft_text
from coding_agent.agent.guided.draft.writer import Writer
from coding_agent.agent.guided.locate import Leads
from coding_agent.agent.guided.plan.step import PlanStep
from coding_agent.agent.guided.turn import GuidedTurn
from coding_agent.code.edit.patch import Patch


async def draft(turn: GuidedTurn, patch: Patch, step: PlanStep, leads: Leads, temperature: float = 0.0) -> Patch:
    """The patch with the step done, or as it was if the model wrote nothing usable."""
    writer = Writer(turn, patch, step, leads, temperature)
    if not writer.file.is_code:
        return await draft_text(writer)
    if not step.only("test"):
        return await draft_code(writer)
    with turn.model.aside():  # With a failed test in sight, the model would only write it again.
        return await draft_test(writer)
