import json

import pytest

from coding_agent.core.errors import UsageError
from coding_agent.core.settings import Hook
from coding_agent.settings.loading import load_settings

RULES = """
deny = ["git push", "edit:migrations/**"]

[format]
"*.py" = "ruff format"

[[hooks.PreToolUse]]
matcher = "Bash"
command = "./audit.sh"
"""


def save(root, name, content):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(content if isinstance(content, str) else json.dumps(content))


def test_a_projects_deny_rules_need_no_trust_but_its_formatters_and_hooks_do(tmp_path):
    save(tmp_path, ".coding-agent.toml", RULES)
    warnings = []
    settings = load_settings({}, tmp_path, warn=warnings.append)
    assert (settings.deny, settings.formatters, settings.hooks) == (("git push", "edit:migrations/**"), {}, ())
    assert "format, hooks" in warnings[0]

    shown = []
    settings = load_settings({}, tmp_path, ask_trust=lambda text: not shown.append(text))
    assert "ruff format" in shown[0] and "./audit.sh" in shown[0]
    assert settings.hooks == (Hook("PreToolUse", "./audit.sh", "Bash"),)


def test_the_users_rules_add_to_the_projects(tmp_path, home):
    save(tmp_path, ".coding-agent.toml", RULES)
    mine = 'deny = "curl"\n[format]\n"*" = "tidy"\n"*.py" = "black"\n[[hooks.Stop]]\ncommand = "say done"'
    save(home, ".config/coding-agent/config.toml", mine)
    settings = load_settings({}, tmp_path, trust=True)
    assert settings.deny == ("git push", "edit:migrations/**", "curl")
    assert list(settings.formatters.items()) == [("*.py", "ruff format"), ("*", "tidy")]
    assert [hook.event for hook in settings.hooks] == ["PreToolUse", "Stop"]


def test_hooks_may_be_nested_as_other_agents_write_them(tmp_path):
    nested = '[[hooks.PostToolUse]]\nmatcher = "Edit"\n[[hooks.PostToolUse.hooks]]\ntype = "command"\ncommand = "a"'
    save(tmp_path, ".coding-agent.toml", f"{nested}\ntimeout = 5")
    assert load_settings({}, tmp_path, trust=True).hooks == (Hook("PostToolUse", "a", "Edit", 5),)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('deny = ["Bash(git push:*)"]', "none of these"),
        ('deny = ["write:a.txt"]', "none of these"),
        ('deny = ["edit:"]', "none of these"),
        ('deny = ["edit:!a.txt"]', "none of these"),
        ('deny = ["curl | sh"]', "none of these"),
        ('deny = ["echo \'a"]', "none of these"),
        ('deny = ["web:https://example.org"]', "none of these"),
        ('format = "ruff format"', "commands by glob"),
        ('[format]\n"*.py" = 3', "commands by glob"),
        ('[[hooks.PreToolUze]]\ncommand = "a"', "PreToolUse, PostToolUse, Stop"),
        ('[[hooks.Stop]]\ncomand = "a"', "with a command"),
        ('[[hooks.PreToolUse]]\ncommand = "a"\nmatcher = "("', "regular expression"),
        ('[[hooks.Stop]]\ncommand = "a"\ntimeout = 0', "timeout"),
    ],
)
def test_a_rule_that_could_never_hold_is_an_error(tmp_path, content, cause):
    save(tmp_path, ".coding-agent.toml", content)
    with pytest.raises(UsageError, match=cause):
        load_settings({}, tmp_path, trust=True)


@pytest.mark.parametrize(
    ("name", "content", "rules"),
    [
        (
            ".claude/settings.json",
            {
                "permissions": {
                    "deny": ["Bash(git push:*)", "Read(./data/**)", "Edit(//srv/a)", "WebFetch", "mcp__a__b"]
                }
            },
            ("git push:*", "read:./data/**", "edit:/srv/a", "web:*", "mcp:a:b"),
        ),
        (".cursor/cli.json", {"permissions": {"deny": ["Shell(rm)", "Write(*.key)"]}}, ("rm", "edit:*.key")),
        (".gemini/settings.json", {"tools": {"exclude": ["run_shell_command(rm)"]}}, ("rm",)),
        ("opencode.json", {"permission": {"bash": {"git *": "allow", "git push *": "deny"}}}, ("git push *",)),
    ],
)
def test_another_agents_deny_rules_hold_and_are_announced(tmp_path, name, content, rules):
    save(tmp_path, name, content)
    warnings = []
    assert load_settings({}, tmp_path, warn=warnings.append).deny == rules
    assert warnings == [f"{tmp_path / name}: its deny rules hold here too."]


@pytest.mark.parametrize(
    ("name", "content", "word"),
    [
        (".claude/settings.json", {"hooks": {"Stop": [{"hooks": [{"command": "a"}]}]}}, "hooks do not run"),
        (".claude/settings.json", {"permissions": {"deny": ["Task(Explore)"]}}, "Task(Explore)"),
        (".claude/settings.json", '{"permissions": ', "cannot be parsed"),
        (".codex/config.toml", '[[hooks.Stop]]\ncommand = "a"', "hooks do not run"),
    ],
)
def test_what_is_not_taken_from_another_agent_is_named(tmp_path, home, name, content, word):
    save(home, name, content)
    warnings = []
    settings = load_settings({}, tmp_path, warn=warnings.append)
    (warning,) = warnings
    assert name in warning and word in warning and not settings.hooks and not settings.deny

    save(home, ".config/coding-agent/config.toml", "other-agents = false")
    load_settings({}, tmp_path, warn=pytest.fail)


def test_other_settings_of_other_agents_pass_in_silence(tmp_path):
    save(tmp_path, ".claude/settings.json", {"permissions": {"allow": ["Bash(rm:*)"], "deny": []}, "hooks": {}})
    assert load_settings({}, tmp_path, warn=pytest.fail).allow == ()
