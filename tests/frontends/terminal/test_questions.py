import threading

from tests.support.ollama import call, say, together
from tests.support.terminal import CTRL_D, DOWN, ENTER, ESCAPE, SHIFT_TAB


def write(name):
    return call("write_file", path=name, content="fresh\n")


def test_an_edit_can_be_allowed_once_refused_with_a_reason_or_always_allowed(repl, server, tmp_path):
    terminal = repl(*map(write, "abcd"), say("Done."))
    terminal.send("go")
    for name, answer in zip("abc", ["y", "no, use tabs", "a"], strict=True):
        terminal.wait_for(f"Apply this edit to {name}?")
        terminal.send(answer)
    terminal.wait_for("Changed 3 files: a, c, d")
    assert "use tabs" in server.results[1] and not (tmp_path / "b").exists()
    assert terminal.text.count("+fresh") == 4
    terminal.wait_for("edit mode")


def test_an_edit_that_asks_in_every_mode_says_why_and_offers_no_always(repl):
    terminal = repl(write(".husky/pre-commit"), flags=["--mode", "edit"])
    terminal.send("go")
    terminal.wait_for("  y  Yes\n  n  No")
    assert "git hooks" in terminal.text


def test_keys_typed_earlier_never_answer(repl, tmp_path):
    typed = threading.Event()
    terminal = repl(lambda _: typed.wait(10) and write("a"))
    terminal.send("go")
    terminal.wait_for("Esc stops")
    terminal.send("y")
    typed.set()
    terminal.wait_for("+fresh")
    terminal.wait_for("Apply this edit to a?")
    terminal.press("and also")
    terminal.pause()
    terminal.press(ESCAPE)
    terminal.wait_for(lambda: "Interrupted." in terminal.text and terminal.idle)
    assert not (tmp_path / "a").exists() and "> y" in terminal.text and "and also\n" in terminal.text


def test_always_is_remembered_until_it_is_removed(repl, tmp_path):
    terminal = repl(call("run_command", cmd="touch a"), call("run_command", cmd="touch b"), say("Done."))
    terminal.send("go")
    terminal.wait_for("a  Always allow touch")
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
    terminal.press(DOWN)
    terminal.ask("", "Noted heron.")
    terminal.ask("which bird?", "It was heron.")
    assert "remember heron" in str(server.requests[-1]) and "crane" not in str(server.requests[-1])


def test_a_command_shows_the_folder_that_it_runs_in(repl, tmp_path):
    (tmp_path / "web").mkdir()
    terminal = repl(call("run_command", cmd="touch a", workdir="web"))
    terminal.send("go")
    terminal.wait_for("$ touch a\nIt runs in web/.")


def test_other_words_refuse_and_reach_the_model_whole(repl, server, tmp_path):
    terminal = repl(write("a"), say("Understood."))
    terminal.send("go")
    terminal.wait_for("Apply this edit to a?")
    terminal.ask("no new files, please", "Understood.")
    assert server.results == ["The user said no: no new files, please"] and not (tmp_path / "a").exists()
    assert "✗ Write a · you said no: no new files, please" in terminal.text


def test_arrow_keys_refuse_one_file_and_diff_is_no_answer(repl, server, tmp_path):
    terminal = repl(together(write("a"), write("b")), say("Made."))
    terminal.send("go")
    terminal.wait_for("Apply this edit to a and b?")
    terminal.send("/diff")
    terminal.wait_for("changed nothing")
    terminal.press(DOWN + DOWN + ENTER)
    terminal.wait_for("Change a? (1 of 2)")
    terminal.send("y")
    terminal.wait_for("Change b? (2 of 2)")
    terminal.ask("b is generated", "Made.")
    assert (tmp_path / "a").exists() and not (tmp_path / "b").exists() and "b is generated" in server.results[1]
    assert "✓ Edit a · +1 -0; not b" in terminal.text


def test_one_yes_covers_the_same_tests_until_the_turn_ends(repl, tmp_path):
    (tmp_path / "test_a.py").write_text("import unittest\nclass A(unittest.TestCase):\n    def test(self): pass\n")
    tests, touch = call("run_command", cmd="python3 -m unittest"), call("run_command", cmd="touch a")
    terminal = repl(tests, touch, tests, touch, say("Tested."), tests, flags=["--check", "off"])
    terminal.send("go")
    terminal.wait_for("Run the model's command?\n❯ y  Yes, and again in this turn")
    terminal.send("y")
    for asked in (1, 2):
        terminal.wait_for(lambda: terminal.text.count("$ touch a") == asked and "y  Yes\n" in terminal.text)  # noqa: B023
        terminal.send("y")
    terminal.wait_for(lambda: "Tested." in terminal.text and terminal.idle)
    assert (terminal.text.count("$ python3"), terminal.text.count("✓ Run python3")) == (1, 2)
    terminal.send("again")
    terminal.wait_for("Yes, and again in this turn")


def test_enter_alone_does_not_answer_while_a_message_is_half_typed(repl, tmp_path):
    typed = threading.Event()
    terminal = repl(lambda _: typed.wait(10) and write("a"))
    terminal.send("go")
    terminal.wait_for("Esc stops")
    terminal.press("and then")
    terminal.wait_for("> and then")
    typed.set()
    terminal.wait_for("Apply this edit to a?\n  y  Yes")
    terminal.wait_for(lambda: b"\x07" in terminal.raw)  # The bell, some seconds later.
    terminal.press(ENTER)
    terminal.pause()
    terminal.ask("n", "you said no")
    assert not (tmp_path / "a").exists() and "> and then" in terminal.text


def test_words_at_the_question_about_a_neighbour_refuse_and_reach_the_model(repl, server, tmp_path):
    for name in ("app", "lib"):
        (tmp_path / name).mkdir()
    (tmp_path / "lib/b.txt").write_text("plum-417\n")
    terminal = repl(call("read_file", path="../lib/b.txt"), say("Understood."), flags=["-C", "app"])
    terminal.send("go")
    terminal.wait_for("y  Yes")
    terminal.send("/mode plan")
    terminal.wait_for("/mode waits")
    terminal.send("that copy is stale")
    terminal.wait_for("The mode is plan")
    assert "that copy is stale" in server.sent and "plum-417" not in server.sent and "/mode" not in server.sent
