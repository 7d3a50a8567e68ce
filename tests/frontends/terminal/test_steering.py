from types import SimpleNamespace

from coding_agent.core.events import CallStarted
from coding_agent.core.messages import ToolCall
from coding_agent.frontends.terminal.display import status
from tests.support.ollama import call, say, together

SHIFT_ENTERS = ("\x1b[27;2;13~", "\x1b[13;2u")


def test_a_message_typed_during_a_turn_reaches_the_next_step(repl, server, tmp_path):
    (tmp_path / "wait.sh").write_text("touch began; until [ -e go ]; do sleep 0.02; done\n")
    terminal = repl(call("run_command", cmd="sh wait.sh"), say("Tabs it is."), flags=["--allow", "sh wait.sh"])
    terminal.send("format it")
    terminal.wait_for((tmp_path / "began").exists)
    terminal.send("use tabs")
    terminal.wait_for("queued: use tabs")
    (tmp_path / "go").touch()
    terminal.wait_for(lambda: "Tabs it is." in terminal.text and terminal.idle)
    assert len(server.requests) == 2 and "use tabs" in server.requests[1]["messages"][-1]["content"]
    assert "> use tabs" in terminal.text and "queued" not in terminal.text


def test_a_plan_is_offered_and_carried_out_only_on_a_yes(repl, server, tmp_path):
    script = [say("First plan."), say("Second plan."), call("write_file", path="a.txt", content="x\n"), say("Made.")]
    terminal = repl(*script, flags=["--mode", "plan"])
    terminal.ask("plan a file", "Carry out this plan?")
    terminal.ask("shorter please", "Carry out this plan?")
    assert "plan mode" in terminal.text.rpartition("\n")[2]
    terminal.ask("e", "Made.")
    assert (tmp_path / "a.txt").exists() and "edit mode" in terminal.text


def test_the_edits_of_one_reply_are_one_diff_and_one_question(repl, tmp_path):
    edits = [call("write_file", path=f"{name}.txt", content=f"{name}-line\n") for name in "abc"]
    terminal = repl(together(*edits), say("Made."))
    terminal.send("make three")
    terminal.wait_for("Apply this edit to a.txt, b.txt and c.txt?")
    terminal.ask("y", "Changed 3 files")
    assert [terminal.text.count(f"+{name}-line") for name in "abc"] == [1, 1, 1] and "│" not in terminal.text
    assert terminal.text.count("✓") == 1 and "✓ Edit a.txt, b.txt, c.txt" in terminal.text


def test_the_to_do_list_is_shown_and_again_on_resuming(repl):
    todos = [{"content": "Read it", "status": "completed"}, {"content": "Fix it", "status": "in_progress"}]
    first = repl(call("todo", todos=todos), say("Paused."), say("Paused."))
    first.ask("go", "Paused.")
    assert "[x] Read it\n[>] Fix it" in first.text
    repl(flags=["--continue"]).wait_for("[>] Fix it")


def test_shift_enter_makes_a_new_line_in_either_form(repl, server):
    terminal = repl(say("Noted."))
    terminal.press("one{}two{}three".format(*SHIFT_ENTERS))
    terminal.wait_for("three")
    terminal.pause()
    terminal.ask("", "Noted.")
    assert server.requests[0]["messages"][-1]["content"].endswith("one\ntwo\nthree")


def test_a_projects_command_cannot_replace_one_of_ours(repl, server, tmp_path):
    (tmp_path / ".agents/commands").mkdir(parents=True)
    (tmp_path / ".agents/commands/status.md").write_text("Report on $ARGUMENTS.")
    terminal = repl(say("Reported."))
    terminal.ask("/status", "stays on this machine")
    terminal.ask("/custom:status the cart", "Reported.")
    assert len(server.requests) == 1 and server.sent.endswith("Report on the cart.")
    terminal.ask("/rewind 1", "> /custom:status the cart")


def test_the_spinner_times_the_step_and_names_the_sub_task(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(status, "time", clock)
    line, now = status.Status(), 0
    line.begin()
    now = 70
    line(CallStarted(ToolCall("explore", {"question": "where?"})))
    line(CallStarted(ToolCall("read_file", {"path": "a.py"})))
    now = 73
    assert "Explore: Read a.py · 3s (1m 13s in all)" in "".join(text for _, text in line.activity(80))
