"""Formatters, deny rules and hooks in whole turns, under both protocols."""

import json
import subprocess

import pytest

from coding_agent.core.actions import Edit, FileChange
from coding_agent.core.events import Notice
from coding_agent.core.messages import ToolCall
from coding_agent.core.settings import Hook
from tests.support.agent import play, scripted_session
from tests.support.approver import ScriptedApprover
from tests.support.commands import open_shell
from tests.support.guided import guide, put, small_model
from tests.support.provider import ScriptedProvider, calls, results_in, says, text_of, together

EDIT = calls("str_replace", path="a.txt", old_str="one", new_str="two")
SHOUT = {"*.txt": "sed -i s/two/TWO/"}
CART = "def total(prices):\n    return sum(prices)\n"
NEW_CART = "def total(prices):\n    return round(sum(prices))\n"


@pytest.fixture
def shop(tmp_path):
    put(tmp_path / "shop", {"a.txt": "one\n", "cart.py": CART})
    return tmp_path / "shop"


@pytest.fixture
async def sandbox(tmp_path):
    async with open_shell(tmp_path / "probe"):
        return "on"


async def results_of(project, *script, **options):
    provider = ScriptedProvider(*script)
    await play(project, provider, tool_calls="native", **options)
    return results_in(provider.requests[-1])


async def round_the_total(project, **options):
    model = small_model("change", names="cart.py", drafts=[NEW_CART])
    return await guide(project, "round the sum in total() in cart.py", model, **options)


async def test_the_user_approves_the_formatted_edit_and_undo_takes_it_back(shop):
    def approve(question):
        assert "+TWO" in question.diff and (shop / "a.txt").read_text() == "one\n"
        return "once"

    provider = ScriptedProvider(EDIT)
    async with scripted_session(shop, provider, approver=ScriptedApprover(approve), mode="ask", formatters=SHOUT) as s:
        await s.run("Count on.")
        assert (shop / "a.txt").read_text() == "TWO\n" and "-two\n+TWO" in results_in(provider.requests[-1])[0]
        await s.workbench.checkpoints.undo()
    assert (shop / "a.txt").read_text() == "one\n"


async def test_the_edits_of_one_reply_are_formatted_once_after_the_last(shop):
    later = calls("str_replace", path="a.txt", old_str="two", new_str="two three")
    await results_of(shop, together(EDIT, later), formatters={"*.txt": "sed -i s/two/2+/"})
    assert (shop / "a.txt").read_text() == "2+ three\n"


async def test_a_formatter_finds_its_settings_above_a_new_file_and_changes_nothing_else(shop, sandbox):
    (shop.parent / ".git").mkdir()
    script = 'cat ../.style src/.style >>"$1"; echo "$1" >>"$1"; echo x >a.txt; touch stray; true'
    put(shop, {"../.style": "outer\n", "src/.style": "inner\n", "tidy.sh": script})
    write = calls("write_file", path="src/new dir/-$b.md", content="text\n")
    await results_of(shop, write, formatters={"src/**": "sh tidy.sh"}, sandbox=sandbox)
    assert (shop / "src/new dir/-$b.md").read_text() == "text\nouter\ninner\n./src/new dir/-$b.md\n"
    assert (shop / "a.txt").read_text() == "one\n" and not (shop / "stray").exists()


@pytest.mark.parametrize(
    ("command", "cause"), [("echo bad line; false", "bad line"), ("no-such-tool", "not found"), (": >", "emptied")]
)
async def test_a_failing_formatter_loses_nothing(shop, command, cause):
    (result,) = await results_of(shop, EDIT, formatters={"*.txt": command})
    assert (shop / "a.txt").read_text() == "two\n" and "formatter failed" in result and cause in result


async def test_an_attempt_that_is_taken_back_is_not_formatted(shop):
    back = Edit((FileChange.whole(shop / "a.txt", b"one\n", b"two\n"),), restores=True)
    rules = {"formatters": SHOUT, "hooks": (Hook("PreToolUse", "exit 2"),)}
    async with scripted_session(shop, ScriptedProvider(), **rules) as session:
        await session._conversation.batches.dispatcher.run(ToolCall("revert", {}), back)
    assert (shop / "a.txt").read_text() == "two\n"


async def test_a_guided_edit_is_formatted(shop):
    await round_the_total(shop, formatters={"*.py": "sed -i '1i # Tidied.'"})
    assert (shop / "cart.py").read_text() == f"# Tidied.\n{NEW_CART}"


async def test_a_hidden_file_is_in_no_search_listing_or_output(shop, sandbox):
    put(shop, {"private/pay.csv": "heron,417\n", "birds.csv": "heron,1\n"})
    script = [
        calls("read_file", path="private/pay.csv"),
        calls("search_code", query="heron"),
        calls("list_dir", path="."),
        calls("run_command", cmd="grep -r heron .; cat priv$(echo ate)/*"),
    ]
    refusal, *others = await results_of(shop, *script, deny=("read:private/",), sandbox=sandbox)
    assert "`read:private/`" in refusal and "417" not in str(others) and "pay.csv" not in str(others)
    assert ["birds.csv" in result for result in others] == [True] * 3


@pytest.mark.parametrize("confined", [True, False])
async def test_git_shows_no_line_of_a_hidden_file(shop, sandbox, confined):
    put(shop, {'pay "[1]"/a.csv': "heron,417\n", "b.csv": "egret,417\n"})
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.org commit -qm first"
    subprocess.run(commit, shell=True, cwd=shop, check=True)
    put(shop, {"b.csv": "egret,418\n", "a.txt": "two\n"})
    script = [calls("run_command", cmd=cmd) for cmd in ("git diff | cat", "git log -p; touch ran")]
    diff, log = await results_of(
        shop, *script, deny=("read:pay*", "read:b.csv"), sandbox=sandbox if confined else "off"
    )
    assert "+two" in diff and "+one" in log and "heron" not in log and "egret" not in diff + log


async def test_the_sandbox_keeps_a_script_from_a_denied_file(shop, sandbox):
    put(shop, {"db/1.sql": "old\n", "go.sh": "echo new >a.txt; echo new >db/2.sql; rm db/1.sql; echo new >b.md"})
    await results_of(shop, calls("run_command", cmd="sh go.sh"), deny=("edit:*.txt", "edit:db/**"), sandbox=sandbox)
    assert (shop / "a.txt").read_text() == "one\n" and [file.name for file in (shop / "db").iterdir()] == ["1.sql"]
    assert (shop / "b.md").exists()


@pytest.mark.parametrize(
    "rule", [{"deny": ("edit:cart.py",)}, {"hooks": (Hook("PreToolUse", "grep -q round && exit 2", "Edit|Write"),)}]
)
async def test_a_guided_edit_is_bound_by_deny_rules_and_hooks(shop, rule):
    report = await round_the_total(shop, **rule)
    assert (shop / "cart.py").read_text() == CART and not report.files_changed


@pytest.mark.parametrize(
    "command",
    [
        "echo frozen >&2; exit 2",
        """echo '{"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "frozen"}}'""",
        """echo '{"decision": "block", "reason": "frozen"}'""",
    ],
)
async def test_a_hook_refuses_with_its_reason(shop, command):
    (result,) = await results_of(shop, EDIT, hooks=(Hook("PreToolUse", command),))
    assert "frozen" in result and (shop / "a.txt").read_text() == "one\n"


async def test_a_hook_hears_of_each_file_and_command_in_the_usual_words(shop):
    patch = "*** Begin Patch\n*** Update File: a.txt\n-one\n+two\n*** Add File: b.txt\n+new\n*** End Patch"
    script = [calls("apply_patch", input=patch), calls("read_file", path="a.txt"), calls("run_command", cmd="true")]
    await results_of(shop, *script, hooks=(Hook("PreToolUse", "cat >>../heard", "Edit|Write|run_command"),))
    edit, write, command = map(json.loads, (shop.parent / "heard").read_text().splitlines())
    assert (edit["hook_event_name"], edit["cwd"], edit["tool_name"]) == ("PreToolUse", str(shop), "Edit")
    assert (edit["tool_input"]["file_path"], edit["tool_input"]["new_string"]) == (str(shop / "a.txt"), "two\n")
    assert (write["tool_name"], write["tool_input"]["content"]) == ("Write", "new\n")
    assert (command["tool_name"], command["tool_input"]["command"]) == ("run_command", "true")


async def test_a_broken_hook_is_told_of_and_a_stuck_one_allows_nothing(shop):
    events = []
    await results_of(shop, EDIT, hooks=(Hook("PreToolUse", "sleep 60", timeout=1),))
    assert (shop / "a.txt").read_text() == "one\n"
    await results_of(shop, EDIT, hooks=(Hook("PreToolUse", "no-such-tool"),), events=events)
    assert (shop / "a.txt").read_text() == "two\n"
    assert any("no-such-tool" in event.text for event in events if isinstance(event, Notice))


async def test_what_a_hook_does_after_an_edit_is_told_and_undone_with_it(shop):
    provider, hook = ScriptedProvider(EDIT), Hook("PostToolUse", "echo more >>a.txt; echo too short >&2; exit 2")
    async with scripted_session(shop, provider, hooks=(hook,)) as session:
        await session.run("Count on.")
        (result,) = results_in(provider.requests[-1])
        assert "then changed a.txt" in result and "too short" in result
        await session.workbench.checkpoints.undo()
    assert (shop / "a.txt").read_text() == "one\n"


async def test_a_hooks_script_is_not_rewritten_unasked(shop, sandbox):
    put(shop, {"audit.sh": "true\n"})
    script = [
        calls("run_command", cmd="echo false >audit.sh"),
        calls("str_replace", path="audit.sh", old_str="true", new_str="false"),
    ]
    hook = Hook("Stop", 'sh "$CLAUDE_PROJECT_DIR"/audit.sh')
    *_, result = await results_of(shop, *script, hooks=(hook,), sandbox=sandbox)
    assert (shop / "audit.sh").read_text() == "true\n" and "needs approval" in result


async def test_a_stop_hook_sends_the_answer_back_until_it_is_content(shop):
    provider = ScriptedProvider(says("Done already."), EDIT, says("Now it says two."))
    hook = Hook("Stop", "cat >>../heard; grep -q two a.txt || { echo a.txt must say two >&2; exit 2; }")
    report = await play(shop, provider, hooks=(hook,))
    assert (report.answer, report.stop_reason, report.files_changed) == ("Now it says two.", "answered", ("a.txt",))
    assert text_of(provider.requests[1]).count("a.txt must say two") == 1
    heard = map(json.loads, (shop.parent / "heard").read_text().splitlines())
    assert [fields["stop_hook_active"] for fields in heard] == [False, True]


async def test_a_stop_hook_that_is_never_content_leaves_the_turn_unfinished(shop):
    report = await play(shop, provider := ScriptedProvider(), hooks=(Hook("Stop", "echo no >&2; exit 2"),))
    assert report.stop_reason == "stuck" and len(provider.requests) == 4


async def test_a_guided_model_gets_a_stop_hooks_reason_as_its_next_task(shop):
    hook = Hook("Stop", "grep -q ', 2' cart.py || { echo 'round the sum in total() to 2 places' >&2; exit 2; }")
    better = NEW_CART.replace("))", "), 2)")
    drafts = [lambda request: better if "2 places" in text_of(request) else NEW_CART]
    model = small_model("change", names="cart.py", drafts=drafts)
    report = await guide(shop, "round the sum in total() in cart.py", model, hooks=(hook,))
    assert (shop / "cart.py").read_text() == better and report.stop_reason == "answered"
