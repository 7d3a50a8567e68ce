"""The skill tool, which exists only where there are skills."""

from collections.abc import Sequence
from functools import partial

from pydantic import AliasChoices, BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from coding_agent.core.actions import Read, Verdict
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import ToolResult
from coding_agent.core.ports import Prepared, Tool
from coding_agent.core.skills import Skill
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.base import TypedTool
from coding_agent.tools.pages import PagedText, page_bytes
from coding_agent.workspace.text import TextFile

_MIN_DESCRIPTION_LENGTH = 60


class LoadSkill(BaseModel):
    name: str = Field(validation_alias=AliasChoices("name", "skill", "skill_name"))
    file: str | None = Field(None, description="one that the skill refers to")
    start_line: SkipJsonSchema[int] = 1


def skill_tools(skills: Sequence[Skill], budget: Budget) -> list[Tool]:
    by_name = {skill.name: skill for skill in skills}

    async def plan(arguments: LoadSkill) -> Prepared:
        if arguments.name not in by_name:
            raise ToolError(f"There is no skill {arguments.name!r}. The skills are {', '.join(by_name)}.")
        return Prepared(Read(), partial(_load, by_name[arguments.name], arguments, budget))

    tool = TypedTool("skill", "Load a skill's instructions.", LoadSkill, plan, "reads", "load_skill activate_skill")
    return [tool] if skills else []


def skill_catalog(skills: Sequence[Skill], budget: Budget) -> str:
    """List the skills for the system prompt.

    Where the descriptions exceed their share of the window, each is cut alike.
    """
    if not skills:
        return ""
    each = max(Budget(budget.window).size(budget.instructions) // len(skills), _MIN_DESCRIPTION_LENGTH)
    lines = [f"- {skill.name}: {' '.join(skill.description.split())[:each]}" for skill in skills]
    return "\n".join(["If one of these skills fits the task, load it first with the skill tool:", *lines])


async def _load(skill: Skill, arguments: LoadSkill, budget: Budget, _: Verdict) -> ToolResult:
    if arguments.file:  # Under the same rules as a project: nothing outside the folder, and no secrets.
        text = PagedText(TextFile.load(PathPolicy(skill.folder).readable(arguments.file)).text)
    else:
        text = PagedText(f"[The skill's files are in {skill.folder}.]\n{skill.body}")
    page, end = text.page(max(arguments.start_line, 1), page_bytes(budget))
    if end < len(text):
        page += f"\n[For more, set start_line={end + 1}.]"
    return ToolResult(page, summary=arguments.file or "", partial=end < len(text))
