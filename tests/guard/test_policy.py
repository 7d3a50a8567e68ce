import pytest

from coding_agent.core.actions import Edit, ExternalCall, FileChange, Read
from coding_agent.guard.policy import MAX_WRITE_BYTES

MODES = ("plan", "ask", "edit", "auto")


def edit(*paths, content=b"x"):
    return Edit(tuple(FileChange.whole(path, None, content) for path in paths))


def decisions(judge, action, **options):
    return " ".join(judge(action, mode, **options).decision for mode in MODES)


@pytest.mark.parametrize("sandbox", ["on", "network", "off"])
@pytest.mark.parametrize(
    "command, expected",
    [
        ("ls", "allow allow allow allow"),
        ("make", "deny ask ask allow"),
        ("rm -r src", "deny ask ask ask"),
        ("mkfs.ext4 /dev/sdz1", "deny deny deny deny"),
    ],
)
def test_commands_in_each_mode(judge, command, expected, sandbox):
    assert decisions(judge, command, sandbox=sandbox) == expected


def test_reads_in_each_mode(judge, root):
    assert decisions(judge, Read((root / "a.py",))) == "allow allow allow allow"
    assert judge(Read((root / "a.py",))).read_only and judge(Read()).read_only
    assert decisions(judge, Read((root / "a.py", root / ".env"))) == "deny deny deny deny"


def test_edits_in_each_mode(judge, root):
    assert decisions(judge, edit(root / "a.py")) == "deny ask allow allow"
    assert judge(edit(root / "a.py")).remedy == "--mode edit"
    assert not judge(edit(root / "a.py"), "auto").read_only


@pytest.mark.parametrize(
    "name", [".env", ".git/HEAD", "yarn.lock", ".coding-agent.toml", ".mcp.json", "../shop-old/k.txt"]
)
def test_one_protected_file_stops_a_whole_edit(judge, root, name):
    assert decisions(judge, edit(root / "a.py", root / name)) == "deny deny deny deny"


def test_an_edit_to_a_git_hook_always_asks(judge, root):
    assert decisions(judge, edit(root / ".husky/pre-commit")) == "deny ask ask ask"


def test_the_size_limit_is_on_growth(judge, root):
    huge = b"x" * (MAX_WRITE_BYTES + 1)
    assert "limit" in judge(edit(root / "a.py", content=huge), "auto").reason
    assert judge(Edit((FileChange.whole(root / "a.py", huge, huge + b"y"),)), "auto").decision == "allow"


def test_an_external_tool_needs_its_own_rule_or_its_servers(judge):
    call = ExternalCall("notes", "add", {})
    assert decisions(judge, call, allow=["mcp:notes:list", "mcp:note"]) == "deny ask ask ask"
    assert decisions(judge, call, allow=judge(call).rules) == "deny allow allow allow"
    assert decisions(judge, call, allow=["mcp:notes"]) == "deny allow allow allow"


def test_discovered_tests_run_unasked_only_in_the_sandbox(judge):
    assert decisions(judge, "npm test", source="discovered") == "deny ask allow allow"
    assert decisions(judge, "npm test", source="discovered", sandbox="off") == "deny ask ask ask"


def test_discovered_tests_need_approval_or_a_rule_to_run_on_the_project_itself(judge):
    assert decisions(judge, "npm test", source="discovered", in_place=True) == "deny ask ask ask"
    verdict = judge("npm test", "auto", source="discovered", in_place=True, allow=["npm test"])
    assert (verdict.decision, verdict.read_only) == ("allow", False)


def test_the_users_own_check_is_approved_and_stays_in_the_sandbox(judge):
    assert decisions(judge, "make check", source="user") == "deny allow allow allow"
    assert not judge("make check", source="user").outside
    assert not judge("npm ci && npm test", source="user").outside
    assert judge("docker compose run tests", source="user").outside


@pytest.mark.parametrize("command", ["echo a\0b", "echo " + "x" * 40_000], ids=["nul", "long"])
def test_what_is_no_command_is_denied_with_advice(judge, command):
    assert "Write a script" in judge(command, "auto").reason


@pytest.mark.parametrize(
    "text, mode, sandbox, decision",
    [
        ("pytest", "ask", "on", "allow"),
        ("pip install x", "ask", "on", "deny"),
        ("pytest", "plan", "on", "deny"),
        ("git reset --hard", "auto", "on", "deny"),
        ("docker compose run tests", "auto", "on", "deny"),
        ("pytest", "ask", "off", "ask"),
        ("pytest", "auto", "off", "allow"),
    ],
)
def test_a_trial_runs_unasked_in_the_sandbox_and_is_no_change(judge, text, mode, sandbox, decision):
    verdict = judge(text, mode, sandbox=sandbox, trial=())
    assert (verdict.decision, verdict.outside) == (decision, False)
    assert verdict.read_only or decision == "deny"


def test_plan_mode_runs_tests_only_in_the_sandbox_and_read_only(judge):
    for command in ("pytest -q | tail", "cd src && npm test", "uv run pytest", "go test ./..."):
        verdict = judge(command, "plan")
        assert (verdict.decision, verdict.read_only, verdict.outside) == ("allow", True, False)
        assert judge(command, "plan", sandbox="off").decision == "deny"
    assert {judge(text, "plan").decision for text in ("pytest > log", "pytest; make", "npm run testify")} == {"deny"}


@pytest.mark.parametrize(
    "command",
    ["node -v", "git clean -nd", "cargo --version", "python -m pip list", "npm ls", "git tag -l 'v*'", "go version"],
)
def test_a_harmless_command_never_asks(judge, command):
    assert decisions(judge, command) == "allow allow allow allow"


@pytest.mark.parametrize("command", ["git clean -fe -n", "git clean -n --no-dry-run -f", "git rebase --abort"])
def test_what_only_looks_like_one_asks(judge, command):
    assert judge(command, "auto").decision == "ask"


def test_a_command_is_judged_in_its_folder(judge, root):
    assert judge("cat ../a.py", folder=root / "src").read_only
    assert not judge("cat ../.env", folder=root / "src").read_only


def test_a_new_dotenv_can_be_written_but_no_other_secret_file(judge, root):
    assert decisions(judge, edit(root / "src/.env")) == "deny ask allow allow"
    for name in (".envrc", "id_rsa", ".ssh/.env"):
        assert judge(edit(root / name), "auto").decision == "deny"
