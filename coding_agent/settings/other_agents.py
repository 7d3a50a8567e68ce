"""Deny rules and hooks in other agents' settings, which a user may take to hold here too.

A deny rule only restricts, so it is used wherever it can be translated. Whatever is not used is named.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path

from coding_agent.core.errors import UsageError
from coding_agent.core.messages import Json
from coding_agent.guard.deny import check_rule
from coding_agent.settings.sources import load_json, load_table

_IN_BOTH = ".claude/settings.json .cursor/hooks.json .gemini/settings.json .qwen/settings.json .codex/hooks.json"
_IN_PROJECT = f"{_IN_BOTH} .codex/config.toml .claude/settings.local.json .cursor/cli.json opencode.json opencode.jsonc"
_IN_HOME = f"{_IN_BOTH} .codex/config.toml .cursor/cli-config.json .config/opencode/opencode.json"

_TOOL_RULE = re.compile(r"(\w+)(?:\((.*)\))?", re.DOTALL)
_COMMAND_TOOLS = ("bash", "shell", "run_shell_command", "shelltool")
_PATH_TOOLS = {"read": "read", "edit": "edit", "write": "edit", "multiedit": "edit"}
_MAX_NAMED = 4


def adopt_deny_rules(project: Path, warn: Callable[[str], None]) -> tuple[str, ...]:
    """Return the deny rules of other agents in our form, and say for each file what is used and what is not."""
    files = [project / name for name in _IN_PROJECT.split()] + [Path.home() / name for name in _IN_HOME.split()]
    adopted: list[str] = []
    for file in dict.fromkeys(files):
        try:
            table = load_table(file, tomllib.loads) if file.suffix == ".toml" else load_json(file)
        except UsageError as error:
            warn(f"{error} Any deny rules or hooks in it do not hold here.")
            continue
        rules = {rule: _translated(rule) for rule in _deny_rules(table)}
        adopted += filter(None, rules.values())
        if rules or table.get("hooks"):
            warn(_describe_file(file, rules, has_hooks=bool(table.get("hooks"))))
    return tuple(dict.fromkeys(adopted))


def _describe_file(file: Path, rules: dict[str, str], has_hooks: bool) -> str:
    unknown = [rule for rule, ours in rules.items() if not ours]
    sentences = []
    if len(unknown) < len(rules):
        sentences.append("its deny rules hold here too")
    if unknown:
        more = ", ..." if len(unknown) > _MAX_NAMED else ""
        named = ", ".join(json.dumps(rule[:60]) for rule in unknown[:_MAX_NAMED])
        sentences.append(f"these deny rules have no equal here and are ignored: {named}{more}")
    if has_hooks:
        sentences.append("its hooks do not run here unless you copy them into [hooks]")
    return f"{file}: {'; '.join(sentences)}."


def _deny_rules(table: Json) -> Iterator[str]:
    """Yield each in the form `Tool(pattern)`, which most agents use."""
    for listed in (_at(table, "permissions", "deny"), _at(table, "tools", "exclude"), table.get("excludeTools")):
        if isinstance(listed, list):
            yield from (str(rule).strip() for rule in listed)
    permissions = table.get("permission")  # opencode's
    if not isinstance(permissions, dict):
        permissions = {"*": permissions}
    for tool, decision in permissions.items():
        if decision == "deny":
            yield tool
        elif isinstance(decision, dict):
            yield from (f"{tool}({pattern})" for pattern, answer in decision.items() if answer == "deny")


def _at(table: Json, section: str, key: str) -> object:
    inner = table.get(section)
    return inner.get(key) if isinstance(inner, dict) else None


def _translated(rule: str) -> str:
    """Return the rule in our form, or "" if it has none."""
    if rule.startswith("mcp__"):
        return "mcp:" + ":".join(rule.split("__", 2)[1:])
    parsed = _TOOL_RULE.fullmatch(rule)
    if parsed is None:
        return ""
    ours = _in_our_form(parsed[1].lower(), parsed[2] or "")
    try:
        check_rule(ours)
    except ValueError:
        return ""
    return ours


def _in_our_form(tool: str, pattern: str) -> str:
    if tool in ("webfetch", "web_fetch"):
        return f"web:{pattern.removeprefix('domain:') or '*'}"
    if pattern in ("", "*", "**"):  # It is there to be followed by exceptions, or to turn a tool off in that agent.
        return ""
    if tool in _COMMAND_TOOLS:
        return "" if pattern.startswith("*") else pattern
    if tool in _PATH_TOOLS:
        return f"{_PATH_TOOLS[tool]}:{re.sub('^//', '/', pattern)}"
    return ""
