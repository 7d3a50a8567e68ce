"""Near misses of a tool's name: other spellings, and what other agents call the same tool."""

import re
from collections.abc import Sequence

from coding_agent.core.messages import ToolSchema

_DECORATION = re.compile(r"^(?:functions?|tools?|default_api|repo_browser|container)[.:]|<\|.*|\(\)$")


def squash(name: str) -> str:
    """A name without its case and separators."""
    return re.sub(r"[\W_]", "", name).lower()


def resolve_tool(name: str, schemas: Sequence[ToolSchema]) -> ToolSchema | None:
    """The one tool that the name can mean. The arguments are no evidence: they could make anything a command."""
    wanted = squash(_DECORATION.sub("", name.strip()))
    candidates = (
        [schema for schema in schemas if schema.name == name]
        or [schema for schema in schemas if squash(schema.name) == wanted]
        or [schema for schema in schemas if wanted in map(squash, _other_names(schema))]
    )
    return candidates[0] if len(candidates) == 1 else None


def _other_names(schema: ToolSchema) -> list[str]:
    """Return a tool's aliases, and an MCP tool's name without its server's."""
    return [*schema.aliases, *schema.name.split("__", 1)[1:]]
