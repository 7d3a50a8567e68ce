"""Commands in a text, and what they are said to print."""

import pytest

from coding_agent.agent.guided.locate.examples import commands_in, prints, prints_exactly, promised_output


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("python3 cli.py list shows 2, and not 1. Can you fix that?", []),
        ("$ python3 cli.py add 'it is late, sorry'\nTraceback", ["python3 cli.py add 'it is late, sorry'"]),
        ("`python3 cli.py find is` crashes", ["python3 cli.py find is"]),
    ],
)
def test_a_sentence_that_starts_with_a_command_is_no_command(text, commands):
    assert commands_in(text) == commands


@pytest.mark.parametrize(
    ("text", "promised"),
    [
        ('`python cli.py sum 2` should print "total: 4", and no more', "total: 4"),
        ("add it, so that `python cli.py sum 2` prints `total: 4`", "total: 4"),
        ("python cli.py sum 2\n\nwould say `total: 4`", "total: 4"),
        ("$ python cli.py sum 2\ntotal: 4\n", "total: 4"),
        ("python cli.py sum 2\nThat is what I want to type.", ""),
        ('`python cli.py sum 2` adds them up. With no number it should print "none"', ""),
    ],
)
def test_only_output_that_follows_a_command_is_promised(text, promised):
    assert promised_output("python3 cli.py sum 2", text) == promised


@pytest.mark.parametrize(
    ("output", "expected"),
    [("Left:  4 M.", True), ("left: 4 miles", False), ("left: 14 m", False), ("left: -4 m", False), ("0.4 m", False)],
)
def test_an_output_must_have_the_whole_words_and_figures(output, expected):
    assert prints(output, "4 m") == expected


@pytest.mark.parametrize(
    ("output", "text", "expected"),
    [
        ("HELLO BOB\n", "HELLO BOB", True),
        ("Plan\nTotal:  12\n", "Total: 12", True),
        ("hello bob\n", "HELLO BOB", False),
        ("Total: 12,500\n", "Total: 12", False),
        ("not valid\n", "valid", False),
        ("Top scores\nAnn 9\n", "Top scores", False),
    ],
)
def test_only_a_whole_output_or_a_whole_line_with_a_figure_is_exact(output, text, expected):
    assert prints_exactly(output, text) == expected
