from tests.support.ollama import call, say
from tests.support.terminal import DOWN

EDIT = call("str_replace", path="a.txt", old_str="one", new_str="two")


def test_changes_can_be_seen_undone_and_redone(repl, server, tmp_path):
    file = tmp_path / "a.txt"
    file.write_text("one\n")
    terminal = repl(EDIT, say("Done."), say("Noted."), flags=["--mode", "edit"])
    terminal.ask("change it", "Changed 1 file: a.txt")
    terminal.ask("/diff", "1 -one\n  1 +two")
    terminal.ask("/undo", "a.txt")
    assert file.read_text() == "one\n"
    terminal.ask("/redo", "a.txt")
    assert file.read_text() == "two\n"
    file.write_text("mine\n")
    terminal.send("/undo")
    terminal.wait_for("discard those changes?\n  y  Yes")
    terminal.ask("n", "changes? n")
    assert file.read_text() == "mine\n"
    terminal.ask("hello", "Noted.")
    assert "The user undid your changes" in server.sent


def test_thinking_and_the_model_can_be_changed_in_mid_conversation(repl, server):
    terminal = repl(say("First."), say("Second."))
    terminal.ask("/think off", "Thinking is off")
    terminal.ask("hello heron", "First.")
    assert server.requests[-1]["think"] is False
    terminal.ask("/model absent:7b", "other:30b")
    terminal.send("/model")
    terminal.wait_for("scripted:30b (in use)")
    terminal.press(DOWN)
    terminal.ask("", "The model is other:30b")
    terminal.ask("/retry", "Second.")
    assert server.requests[-1]["model"] == "other:30b" and str(server.requests[-1]).count("hello heron") >= 2


def test_commands_report_and_mistakes_are_explained(repl, server, tmp_path):
    terminal = repl(call("write_file", path="AGENTS.md", content="# Shop\n"), say("Written."), say("A path."))
    answers = {
        "/help": "Shift-Tab",
        "/status": "stays on this machine",
        "/context": "system prompt",
        "/compact": "nothing to compact",
        "/jobs": "no background jobs",
        "/mcp": "no MCP servers",
        "/retry": "no task",
        "/udno": "Did you mean /undo",
        "/mode fast": "takes plan, ask, edit, auto",
        "/mode edit": "The mode is edit",
        "!!echo $((4400 + 17))": "4417",
        "/init": "followed from the next conversation",
        "/src/app.py is slow": "A path.",
    }
    for line, answer in answers.items():
        terminal.ask(line, answer)
    assert "4417" not in server.sent and (tmp_path / "AGENTS.md").exists()
    terminal.send("/exit")
    assert terminal.exit_status() == 0


def test_a_background_job_can_be_read_and_stopped(repl, tmp_path):
    (tmp_path / "count.sh").write_text("echo $((4400 + 17)); sleep 60\n")
    terminal = repl(call("run_command", cmd="sh count.sh", background=True), say("Started."))
    terminal.send("serve")
    terminal.wait_for("the model's command?")
    terminal.ask("y", "Started.")
    terminal.ask("/jobs", "sh count.sh (running)")
    terminal.ask("/jobs 1", "4417")
    terminal.ask("/jobs stop 1", "Stopped sh count.sh")


def write(name):
    return [call("write_file", path=name, content="x\n"), say(f"Made {name}.")]


def test_rewind_takes_back_files_and_conversation_even_when_messages_are_alike(repl, server, tmp_path):
    first = repl(*write("a"), say("Nothing to do."), *write("b"), *write("c"), flags=["--mode", "edit"])
    for answer in ("Made a.", "Nothing to do.", "Made b.", "Made c."):
        first.ask("go on", answer)
    first.ask("/undo", "Undid")
    first.send("/exit")
    first.exit_status()
    terminal = repl(say("Afresh."), flags=["--continue"])
    terminal.ask("/rewind 9", "from 1 to 4")
    terminal.send("/rewind")
    terminal.wait_for("before which message?")
    terminal.ask("2", "back to before message 2")
    assert [name for name in "abc" if (tmp_path / name).exists()] == ["a"]
    terminal.ask(" again", "Afresh.")
    sent = str(server.requests[-1])
    assert "go on again" in sent and "Made a." in sent and "Nothing to do." not in sent and "undid" not in sent


def test_rewind_leaves_other_conversations_work_and_asks_before_it_takes_the_users(repl, server, tmp_path):
    terminal = repl(*write("a"), *write("b"), say("Still here."), flags=["--mode", "edit"])
    terminal.ask("make a", "Made a.")
    repl(flags=["--mode", "edit"]).ask("make b", "Made b.")
    (tmp_path / "a").write_text("mine\n")
    terminal.send("/rewind 1")
    terminal.wait_for("discard those changes?\n  y  Yes")
    terminal.ask("n", "conversation stays")
    terminal.ask("hello", "Still here.")
    assert (tmp_path / "a").read_text() == "mine\n" and "Made a." in str(server.requests[-1])
    (tmp_path / "a").write_text("x\n")
    terminal.ask("/rewind 1", "back to before message 1")
    assert not (tmp_path / "a").exists() and (tmp_path / "b").exists()
