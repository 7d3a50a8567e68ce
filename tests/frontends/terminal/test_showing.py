import re

from tests.support.ollama import Model, call, fail, hang, say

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


def test_markup_and_escape_codes_stay_text_everywhere(repl):
    script = [call("read_file", path=TRICKS), call("write_file", path="a", content=TRICKS), say(TRICKS)]
    terminal = repl(*script, fail(TRICKS, 400))
    terminal.send("go")
    terminal.wait_for("Apply this edit?")
    terminal.ask("y", "Changed 1 file")
    terminal.ask("again", "No files changed")
    assert terminal.text.count(r"[/] [/cart] [bold]x \x1b[2J") >= 4
    assert b"\x1b[2J" not in terminal.raw and b"\x1b]0" not in terminal.raw


def test_markdown_loses_no_word_at_sixty_columns_without_colour(repl):
    answer = "# Plan\n- **Edit** `a.py`, List<T> and __init__.py " + "word " * 12 + "\n\n```py\nx = 1  # *a*\n```\n"
    answer += "| name | use |\n|---|---|\n| cart | totals | extra |\nSee [docs](https://example.com)."
    terminal = repl(say(answer, thinking="musing"), columns=60, environment={"NO_COLOR": "1"})
    terminal.ask("go", "No files changed")
    for shown in ("\nPlan\n• Edit a.py, List<T> and __init__.py word", "\n  word", "\nx = 1  # *a*\n", "example.com"):
        assert terminal.text.count(shown) == 1
    assert re.search(r"cart +totals +extra", terminal.text) and "musing" not in terminal.text
    assert re.search(r"\nscripted:30b · ask mode · \d+% of \d+k · [\d.]+ tok/s$", terminal.text)
    assert not re.search(rb"\x1b\[([\d;]*;)?(3[0-8]|4[0-8]|9\d)(;[\d;]*)?m", terminal.raw)


def test_the_status_line_says_when_code_leaves_the_machine(repl, server):
    name = "a-model-with-a-very-long-name:120b-cloud"
    server.models[name] = Model(name, remote_host="https://models.example")
    assert "code leaves this machine" in repl(flags=["--model", name], columns=60).text
