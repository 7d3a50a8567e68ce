"""What users of other agents try without reading the manual."""

import base64

from coding_agent.frontends.terminal.repl import suggest
from tests.support.ollama import call, hang, say


def test_a_task_on_the_command_line_starts_and_dash_c_shows_the_recent_turns(repl, tmp_path):
    (tmp_path / "a.txt").write_text("one\n")
    script = [say("First."), say("Second."), call("read_file", path="a.txt"), say("Third."), say("Fourth.")]
    first = repl(*script, flags=["task one"])
    first.wait_for(lambda: "First." in first.text and first.idle)
    for task, answer in [("task two", "Second."), ("task three", "Third."), ("task four", "Fourth.")]:
        first.ask(task, answer)
    first.send("/quit")
    assert first.exit_status() == 0
    shown = repl(flags=["-c"]).text
    assert "1 earlier turn" in shown and "First." not in shown
    assert "> task two\n\nSecond.\n\n> task three\n\n✓ Read a.txt · 1 line\n\nThird." in shown


def test_resume_goes_back_to_another_conversation(repl, server):
    terminal = repl(say("Noted heron."), say("Noted crane."), say("A heron."))
    terminal.ask("/resume", "no other conversation")
    terminal.ask("remember heron", "Noted heron.")
    terminal.ask("/clear", "new conversation")
    terminal.ask("remember crane", "Noted crane.")
    terminal.send("/resume")
    terminal.wait_for("Resume which?")
    terminal.ask("1", "Noted heron.")
    terminal.ask("which bird?", "A heron.")
    assert "remember heron" in str(server.requests[-1]) and "crane" not in str(server.requests[-1])


def test_add_dir_opens_a_folder_to_tools_and_commands(repl, server, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    (other / "b.txt").write_text("plum-417\n")
    script = call("read_file", path=f"{other}/b.txt"), call("run_command", cmd=f"cat {other}/b.txt"), say("Read.")
    terminal = repl(*script)
    terminal.ask("/add-dir absent", "There is no folder")
    terminal.ask(f"/add-dir {other}", "can now read")
    terminal.ask("go", "Read.")
    assert all("plum-417" in result for result in server.results) and len(server.results) == 2


def test_copy_uses_a_clipboard_program_or_else_the_terminal(repl, tmp_path):
    (tmp_path / "bin").mkdir()
    terminal = repl(say("Use **tabs**."), environment={"PATH": str(tmp_path / "bin")})
    terminal.ask("/copy", "no answer to copy")
    terminal.ask("go", "Use tabs.")
    terminal.ask("/copy", "Asked the terminal")
    assert b"\x1b]52;c;" + base64.b64encode(b"Use **tabs**.") in terminal.raw
    (tmp_path / "bin/pbcopy").write_text("#!/bin/sh\n/bin/cat > copied\n")
    (tmp_path / "bin/pbcopy").chmod(0o755)
    terminal.ask("/copy", "Copied")
    assert (tmp_path / "copied").read_text() == "Use **tabs**."


def test_quit_does_not_wait_for_the_turn(repl, server):
    terminal = repl(hang("Half"), flags=["go", "on"])
    terminal.wait_for("Half")
    terminal.send("/quit")
    assert terminal.exit_status() == 0 and server.abandoned.wait(10) and server.sent.endswith("go on")


def test_the_suggestion_suits_the_project(tmp_path):
    assert suggest(tmp_path).startswith("write a script")
    for name in ("README.md", "a.config.js", "setup.py"):
        (tmp_path / name).touch()
    assert suggest(tmp_path) == "what does this project do?"
    (tmp_path / "shop.py").touch()
    assert suggest(tmp_path) == "what does shop.py do?"
