import threading

from tests.support.ollama import call, say
from tests.support.terminal import CTRL_D, ESCAPE, SHIFT_TAB


def write(name):
    return call("write_file", path=name, content="fresh\n")


def test_an_edit_can_be_allowed_once_refused_with_a_reason_or_always_allowed(repl, server, tmp_path):
    terminal = repl(*map(write, "abcd"), say("Done."))
    terminal.send("go")
    for name, answer in zip("abc", ["y", "no, use tabs", "a"], strict=True):
        terminal.wait_for(f"b/{name}")
        terminal.wait_for("Apply this edit?")
        terminal.send(answer)
    terminal.wait_for("Changed 3 files: a, c, d")
    assert "use tabs" in server.results[1] and not (tmp_path / "b").exists()
    assert terminal.text.count("+fresh") == 4
    terminal.wait_for("edit mode")


def test_an_edit_that_asks_in_every_mode_says_why_and_offers_no_always(repl):
    terminal = repl(write(".husky/pre-commit"), flags=["--mode", "edit"])
    terminal.send("go")
    terminal.wait_for("y once · n no")
    assert "git hooks" in terminal.text


def test_keys_typed_earlier_never_answer(repl, tmp_path):
    typed = threading.Event()
    terminal = repl(lambda _: typed.wait(10) and write("a"))
    terminal.send("go")
    terminal.wait_for("Esc stops")
    terminal.send("y")
    typed.set()
    terminal.wait_for("+fresh")
    terminal.wait_for("Apply this edit?")
    terminal.send("and also")
    terminal.pause()
    terminal.press(ESCAPE)
    terminal.wait_for(lambda: "Interrupted." in terminal.text and terminal.idle)
    assert not (tmp_path / "a").exists() and "> y\n" in terminal.text


def test_always_is_remembered_until_it_is_removed(repl, tmp_path):
    terminal = repl(call("run_command", cmd="touch a"), call("run_command", cmd="touch b"), say("Done."))
    terminal.send("go")
    terminal.wait_for("a always (touch")
    assert "$ touch a" in terminal.text
    terminal.ask("a", "Done.")
    assert (tmp_path / "b").exists()
    terminal.ask("/allowed", "1  touch")
    terminal.ask("/allowed remove 1", "Removed touch")
    terminal.ask("/allowed", "No command is always allowed")


def test_the_step_limit_asks_whether_to_go_on(repl, server):
    terminal = repl(*(call("search_code", query=word) for word in "abc"), flags=["--max-steps", "1"])
    terminal.send("go")
    terminal.wait_for("Go on?\n  y  Yes")
    terminal.send("y")
    terminal.wait_for("2 tool calls. Go on?\n  y  Yes")
    terminal.ask("n", "the step limit was reached")
    assert "Stopped unfinished" in terminal.text and len(server.requests) == 3


def test_auto_without_a_sandbox_needs_one_yes(repl):
    terminal = repl(flags=["--mode", "auto", "--sandbox", "off"], until="Use auto mode anyway?")
    terminal.send("n")
    terminal.wait_for("anyway? n")
    terminal.press(SHIFT_TAB * 2)
    terminal.wait_for("plan mode")
    terminal.send("/mode auto")
    terminal.wait_for("anyway?\n  y  Yes")
    terminal.send("y")
    terminal.wait_for("The mode is auto")
    terminal.press(SHIFT_TAB)
    terminal.wait_for("plan mode")
    terminal.press(SHIFT_TAB * 3)
    terminal.wait_for("auto, no sandbox")


def test_a_projects_settings_are_shown_and_asked_about_once(repl, tmp_path):
    (tmp_path / ".coding-agent.toml").write_text('mode = "edit"')
    terminal = repl(until="Trust these settings?")
    assert 'mode = "edit"' in terminal.text
    terminal.send("y")
    terminal.wait_for("edit mode")
    terminal.press(CTRL_D)
    assert terminal.exit_status() == 0
    assert "Trust" not in repl(until="edit mode").text


def test_resume_without_an_id_offers_a_choice(repl, server):
    first = repl(say("Noted heron."), say("Noted crane."))
    first.ask("remember heron", "Noted heron.")
    first.ask("/clear", "new conversation")
    first.ask("remember crane", "Noted crane.")
    assert "heron" not in str(server.requests[-1])
    terminal = repl(say("It was heron."), flags=["--resume"], until="Resume which?")
    terminal.ask("2", "Noted heron.")
    terminal.ask("which bird?", "It was heron.")
    assert "remember heron" in str(server.requests[-1]) and "crane" not in str(server.requests[-1])


def test_a_command_shows_the_folder_that_it_runs_in(repl, tmp_path):
    (tmp_path / "web").mkdir()
    terminal = repl(call("run_command", cmd="touch a", workdir="web"))
    terminal.send("go")
    terminal.wait_for("$ touch a\nIt runs in web/.")
