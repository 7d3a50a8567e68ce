"""Calls to other agents' tools that stand for a different tool of ours, or for several calls."""

import re
import shlex
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from coding_agent.agent.calls.arguments import listed_edits
from coding_agent.core.messages import Json, ToolCall

_EDITOR_COMMANDS = {"view": "read_file", "create": "write_file", "str_replace": "str_replace"}
_HEREDOC = re.compile(
    r"""\s*(?:cd (?P<folder>[^\n&;|$`]+?) *&& *)?apply_?patch *<<-? *(['"]?)(?P<end>\w+)\2 *\n"""
    r"(?P<patch>.*?)\n(?P=end)[ \t]*(?:\n(?P<rest>.*))?",
    re.DOTALL,
)
_FOLDER_KEYS = ("workdir", "cwd", "directory")


def translated(call: ToolCall, tools: Collection[str]) -> list[ToolCall]:
    """What the call stands for, among these tools. Its name is one of ours already."""
    if call.name == "str_replace":
        name, arguments = call.name, dict(call.arguments)
        if str(arguments.get("command")) in _EDITOR_COMMANDS:
            name = _EDITOR_COMMANDS[arguments.pop("command")]
        return [ToolCall(name, part) for part in listed_edits(arguments)]
    if call.name == "run_command" and "apply_patch" in tools:
        return _patch_command(call) or [call]
    return [call]


def _patch_command(call: ToolCall) -> list[ToolCall]:
    """`apply_patch` as a command never reaches the shell: it is an edit, with its diff and its approval."""
    key = "cmd" if "cmd" in call.arguments else "command"
    command = call.arguments.get(key)
    words = command if isinstance(command, list) else []
    folders = [str(call.arguments[key]) for key in _FOLDER_KEYS if call.arguments.get(key)]
    if len(words) == 2 and words[0] in ("apply_patch", "applypatch"):
        return [_patch(words[1], folders)]
    script = words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else command
    if not (found := _HEREDOC.fullmatch(str(script))):
        return []
    with suppress(ValueError):
        folders += shlex.split(found["folder"] or "")
        calls = [_patch(found["patch"], folders)]
        if rest := (found["rest"] or "").strip():
            rest = f"cd {found['folder']} && {rest}" if found["folder"] else rest
            calls.append(replace(call, arguments=call.arguments | {key: rest}))
        return calls
    return []


def _patch(text: object, folders: list[str]) -> ToolCall:
    where: Json = {"workdir": str(PurePosixPath(*folders))} if folders else {}
    return ToolCall("apply_patch", {"input": text} | where)
