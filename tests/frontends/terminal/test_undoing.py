from tests.support.ollama import call, say

FLAGS = ["--mode", "edit", "--allow", "sh run.sh"]


def write(name):
    return [call("write_file", path=name, content="x\n"), say(f"Made {name}.")]


def test_undo_takes_its_own_turn_and_asks_before_another_agents(repl, tmp_path):
    terminal = repl(*write("a"), *write("b"), flags=FLAGS)
    terminal.ask("make a", "Made a.")
    repl(flags=FLAGS).ask("make b", "Made b.")
    terminal.ask("/undo", 'Undid "make a"')
    terminal.send("/undo")
    terminal.wait_for('Undo "make b", from another?')
    assert (tmp_path / "b").exists()
    terminal.ask("y", 'Undid "make b"')
    terminal.ask("/redo", 'Redid "make a"')
    terminal.ask("/redo", 'Redid "make b"')


def test_what_only_changed_during_a_command_can_be_kept_and_rewind_says_so(repl, tmp_path):
    (tmp_path / "run.sh").write_text("echo mine > mine.txt\n")
    terminal = repl(call("run_command", cmd="sh run.sh"), *write("a"), flags=FLAGS)
    terminal.ask("make a", "Made a.")
    terminal.send("/rewind 1")
    terminal.wait_for("Undo those too?")
    terminal.ask("n", "These are not: mine.txt")
    assert (tmp_path / "mine.txt").exists() and not (tmp_path / "a").exists()


def test_a_turn_that_changed_only_an_ignored_file_says_so(repl, tmp_path):
    (tmp_path / "run.sh").write_text("echo junk > x.db\n")
    (tmp_path / ".gitignore").write_text("*.db\n")
    terminal = repl(call("run_command", cmd="sh run.sh"), say("Seeded."), flags=FLAGS)
    terminal.ask("seed it", "Changed only ignored files: x.db")
