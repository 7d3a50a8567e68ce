"""Reading the `hooks` setting."""

import re
from typing import get_args

from coding_agent.core.settings import Hook, HookEvent

MAX_TIMEOUT = 3600

_EVENTS = get_args(HookEvent)
_FORM = "a list of tables for each event, as in [[hooks.Stop]], with a command and an optional matcher and timeout"


def parse_hooks(value: object) -> tuple[Hook, ...]:
    """Raise a ValueError that says what was expected."""
    if not isinstance(value, dict):
        raise ValueError(_FORM)
    hooks = []
    for event, tables in value.items():
        if event not in _EVENTS:
            raise ValueError(f"for the events {', '.join(_EVENTS)}")
        hooks += [_hook(event, table) for table in _flattened(tables)]
    return tuple(hooks)


def _flattened(tables: object) -> list[dict[str, object]]:
    """Other agents list several `hooks` under one matcher, and an entry copied from there works as it is."""
    if isinstance(tables, dict):
        tables = [tables]
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError(_FORM)
    flat = []
    for table in tables:
        shared = {key: value for key, value in table.items() if key != "hooks"}
        if "hooks" in table:
            flat += [shared | inner for inner in _flattened(table["hooks"])]
        else:
            flat.append(shared)
    return flat


def _hook(event: HookEvent, table: dict[str, object]) -> Hook:
    command = table.get("command")
    matcher = table.get("matcher", "")
    timeout = table.get("timeout", Hook.timeout)
    if table.keys() - {"command", "matcher", "timeout", "type"} or table.get("type", "command") != "command":
        raise ValueError(_FORM)
    if not isinstance(command, str) or not command.strip() or "\0" in command:
        raise ValueError(_FORM)
    if not isinstance(timeout, int) or not 1 <= timeout <= MAX_TIMEOUT:
        raise ValueError(f"tables whose timeout is from 1 to {MAX_TIMEOUT} seconds")
    if not isinstance(matcher, str) or not _is_matcher(matcher):
        raise ValueError("tables whose matcher is a regular expression, such as 'write_file|str_replace'")
    return Hook(event, command.strip(), matcher.strip(), timeout)


def _is_matcher(text: str) -> bool:
    try:
        re.compile(text)
    except re.error:
        return text == "*"
    return True
