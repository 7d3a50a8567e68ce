"""Near misses of a tool's name: other spellings, and what other agents call the same tool."""

import re
from collections.abc import Sequence

from coding_agent.core.messages import ToolSchema

_ALIASES = {
    "read_file": "read view cat open_file view_file file_read get_file read_text_file",
    "write_file": "write create_file save_file file_write write_to_file",
    "str_replace": "edit edit_file replace replace_in_file search_replace string_replace str_replace_editor",
    "list_dir": "ls list list_files list_directory list_folder read_dir",
    "search_code": "search grep rg search_files grep_search code_search codebase_search",
    "run_command": "bash shell sh run exec execute terminal run_shell_command execute_command execute_bash "
    "run_terminal_cmd",
}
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
        or [schema for schema in schemas if wanted in map(squash, _other_names(schema.name))]
    )
    return candidates[0] if len(candidates) == 1 else None


def _other_names(name: str) -> list[str]:
    """Its aliases, and an MCP tool's name without its server's."""
    return [*_ALIASES.get(name, "").split(), *name.split("__", 1)[1:]]
