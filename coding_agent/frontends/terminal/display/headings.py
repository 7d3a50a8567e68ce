"""A call in plain words, such as "Edit cart.py"."""

import re

from coding_agent.core.messages import ToolCall
from coding_agent.frontends.record import describe_subject
from coding_agent.frontends.text import one_line

_VERBS = {
    "apply_patch": "Edit",
    "explore": "Explore",
    "glob": "Find",
    "list_dir": "List",
    "read_file": "Read",
    "revert": "Take back the edits to",
    "run_command": "Run",
    "search_code": "Search for",
    "skill": "Use the skill",
    "str_replace": "Edit",
    "todo": "Update",
    "web_fetch": "Read",
    "write_file": "Write",
}
_PATCHED_FILE = re.compile(r"^(?:\*\*\* \w+ File: |\+\+\+ b/)(.+)", re.MULTILINE)


def name_call(call: ToolCall) -> tuple[str, str]:
    """Return a verb and its object. A tool that we do not know keeps its name."""
    arguments = call.arguments
    if call.name == "str_replace" and arguments.get("rename"):
        return "Rename", one_line(f"{arguments.get('old_str')} to {arguments.get('new_str')}")
    return _VERBS.get(call.name, call.name), _subject(call)


def _subject(call: ToolCall) -> str:
    subject = describe_subject(call)
    path = call.arguments.get("path")
    match call.name:
        case "apply_patch":
            names = _PATCHED_FILE.findall("\n".join(map(str, call.arguments.values())))
            return one_line(", ".join(dict.fromkeys(names)))
        case "search_code" | "glob" if path and path != ".":
            return one_line(f"{subject} in {path}")
        case "read_file" if symbol := call.arguments.get("symbol"):
            return subject if symbol == "*" else one_line(f"{symbol} in {subject}")
        case "list_dir" if path in (None, "", "."):
            return "the project"
        case "todo":
            return "the to-do list"
        case _:
            return subject
