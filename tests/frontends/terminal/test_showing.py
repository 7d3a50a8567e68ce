import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from tests.support.ollama import Model, call, fail, hang, say
from tests.support.terminal import CTRL_O, ESCAPE

TRICKS = "[/] [/cart] [bold]x \x1b[2J \x1b]0;title\x07"


def test_each_line_is_printed_once_through_resizes(repl):
    terminal = repl(hang("".join(f"{n}. line-{n}-end\n" for n in range(1, 201)) + "tail"))
    terminal.send("count")
    terminal.wait_for("line-50-end")
    terminal.resize(60)
    terminal.wait_for("line-200-end")
    terminal.resize(100)
    terminal.press("typed")
    terminal.wait_for("> typed")
    assert re.findall(r"line-(\d+)-end", terminal.text) == [str(n) for n in range(1, 201)]
    assert not re.search(rb"\x1b\[(2J|3J|\?1049h)", terminal.raw)


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux, a terminal that wraps its rows anew")
def test_narrowing_tmux_neither_repeats_nor_erases_a_line(server, tmp_path):
    def tmux(*arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-S", "socket", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | server.environment, text=True)

    def wait_for(wanted):
        deadline = time.monotonic() + 30
        while wanted not in (screen := tmux("capture-pane", "-p", "-J", "-S", "-50")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.05)
        return screen

    server.script.append(hang("Finished.\nBegun " + "and so on " * 20 + "until"))
    tmux("new-session", "-d", "-x", "80", "-y", "40", sys.executable, "-m", "coding_agent")
    try:
        wait_for(" mode · ")
        tmux("send-keys", "go", "Enter")
        wait_for("until")
        tmux("resize-window", "-x", "60")
        screen = wait_for("Begun and so on and so on and so on and so on and so on and\n")
    finally:
        tmux("kill-server")
    assert (screen.count("Finished."), screen.count("Begun")) == (1, 1)


def test_the_end_of_a_commands_output_is_shown(repl):
    terminal = repl(call("run_command", cmd="seq 101 120; exit 3"), flags=["--allow", "seq", "--allow", "exit"])
    terminal.ask("go", "Done.")
    assert (
        "exit code 3\n  117\n  118\n  119\n  120\n  … 16 more lines" in terminal.text and "\n  116" not in terminal.text
    )


def test_markup_and_escape_codes_stay_text_everywhere(repl):
    script = [call("read_file", path=TRICKS), call("write_file", path="a", content=TRICKS), say(TRICKS)]
    terminal = repl(*script, fail(TRICKS, 400))
    terminal.send("go")
    terminal.wait_for("Apply this edit to a?")
    terminal.ask("y", "Changed 1 file")
    terminal.ask("again", "No files changed")
    assert terminal.text.count(r"[/] [/cart] [bold]x \x1b[2J") >= 4
    assert b"\x1b[2J" not in terminal.raw and b"\x1b]0" not in terminal.raw


def test_markdown_loses_no_word_at_sixty_columns_without_colour(repl):
    answer = "# Plan\n- **Edit** `a.py`, List<T> and __init__.py " + "word " * 12 + "\n\n```py\nx = 1  # *a*\n```\n"
    answer += "2*3*4 in src/*.py, *.js, lib/*.ts and **/*.md,\n***both*** 很**好**的\n"
    answer += "| name | use |\n|---|---|\n| cart | totals | extra |\nSee [docs](https://example.com)."
    terminal = repl(say(answer, thinking="musing"), columns=60, environment={"NO_COLOR": "1"})
    terminal.ask("go", "No files changed")
    for shown in ("\nPlan\n• Edit a.py, List<T> and __init__.py word", "\n  word", "\nx = 1  # *a*\n", "example.com"):
        assert terminal.text.count(shown) == 1
    assert "2*3*4 in src/*.py, *.js, lib/*.ts and **/*.md, both 很好的" in " ".join(terminal.text.split())
    assert re.search(r"cart +totals +extra", terminal.text) and "musing" not in terminal.text
    assert re.search(r"\nscripted:30b · ask mode · \d+% of \d+k · [\d.]+ tok/s$", terminal.text)
    assert not re.search(rb"\x1b\[([\d;]*;)?(3[0-8]|4[0-8]|9\d)(;[\d;]*)?m", terminal.raw)


def test_the_status_line_says_when_code_leaves_the_machine(repl, server):
    name = "a-model-with-a-very-long-name:120b-cloud"
    server.models[name] = Model(name, remote_host="https://models.example")
    assert "code leaves this machine" in repl(flags=["--model", name], columns=60).text


def test_a_running_command_is_seen_and_its_output_outlasts_an_interruption(repl, tmp_path):
    (tmp_path / "a.txt").write_text("one\n")
    (tmp_path / "slow.sh").write_text("echo plum-$((400 + 17)); sleep 60\n")
    script = call("run_command", cmd="sed -i s/one/two/ a.txt"), call("run_command", cmd="sh slow.sh")
    terminal = repl(*script, flags=["--allow", "sh slow.sh", "--allow", "sed"])
    terminal.send("go")
    terminal.wait_for("plum-417")
    assert "✓ Run sed -i s/one/two/ a.txt\n  a.txt +1 -1\n  1 -one\n  1 +two" in terminal.text
    terminal.send("/diff")
    terminal.wait_for(lambda: terminal.text.count("1 +two") == 2 and "Esc stops" in terminal.text)
    terminal.press(ESCAPE)
    terminal.wait_for(lambda: "Interrupted." in terminal.text and terminal.idle)
    assert terminal.text.count("plum-417") == 1 and "✗ Run sh slow.sh\n  plum-417" in terminal.text


def test_ctrl_o_opens_all_output_and_thinking(repl):
    script = call("run_command", cmd="seq 101 108"), say("Counted.", thinking="musing on numbers")
    terminal = repl(*script, flags=["--allow", "seq"])
    terminal.ask("go", "Counted.")
    assert "102" not in terminal.text and "musing" not in terminal.text
    terminal.press(CTRL_O)
    terminal.wait_for("q closes")
    assert "  101\n  102\n" in terminal.text and "Thinking: musing on numbers" in terminal.text
    terminal.press("q")
    terminal.wait_for(lambda: b"\x1b[?1049l" in terminal.raw)
    terminal.press("still here")
    terminal.wait_for("> still here")


def test_a_long_check_command_is_spelled_out_once(repl):
    check = "test -d . && test -d .. && test -d / && echo all-three-$((1 + 2))"
    terminal = repl(call("write_file", path="a.py", content="x = 1\n"), flags=["--mode", "edit", "--check", check])
    terminal.ask("go", "Confidence: ")
    assert terminal.text.count("$((1 + 2))") == 1
    assert "✓ Check before editing: test -d" in terminal.text and "✓ Check: test -d" in terminal.text
