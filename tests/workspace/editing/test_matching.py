from pathlib import Path

import pytest

from coding_agent.core.errors import ToolError
from coding_agent.workspace.editing.matching import find_ranges
from coding_agent.workspace.text import TextFile

NESTED = "class A:\n    def f(self):\n        go()\n        end()\n"

# The file, old_str, new_str, and the file afterwards.
FORGIVEN = {
    "lf for crlf": ("a=1\r\nb=2\r\nc=3\n", "a=1\nb=2", "a=1\nx=9\nb=2", "a=1\r\nx=9\r\nb=2\r\nc=3\n"),
    "crlf for lf": ("a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n"),
    "old mac endings": ("a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"),
    "spaces for tabs": ("if a:\n\tgo()\n", "    go()", "    if b:\n        go()", "if a:\n\tif b:\n\t\tgo()\n"),
    "two spaces for tabs": (
        "if a:\n\tgo()\n",
        "if a:\n  go()",
        "if a:\n  if b:\n    go()",
        "if a:\n\tif b:\n\t\tgo()\n",
    ),
    "tabs for spaces": ("if a:\n  go()\n", "\tgo()", "\tif b:\n\t\tgo()", "if a:\n  if b:\n    go()\n"),
    "a dedent": ("if a:\n\tgo()\n", "    go()", "    go()\nend()", "if a:\n\tgo()\nend()\n"),
    "no indentation": (NESTED, "go()\nend()", "go()\nlog()\nend()", NESTED.replace("end", "log()\n        end")),
    "too little": (NESTED, "    go()", "    if b:\n        go()", NESTED.replace("go", "if b:\n            go")),
    "from the first word": (
        "if a:\n\tgo()\n\tend()\n",
        "go()\n    end()",
        "run()\n    log()\n    end()",
        "if a:\n\trun()\n\tlog()\n\tend()\n",
    ),
    "trailing spaces": ("“a”  \nb  \nc — d \n", "“a”\nb", "“a”\nx", "“a”  \nx\nc — d \n"),
    "a last newline that is not there": ("a\nb", "b\n", "c\n", "a\nc"),
    "a deleted line": ("a\n\tb\nc\n", "    b\n", "", "a\nc\n"),
    "numbers with colons": ("a\n    total = 0\n", "  2:     total = 0", "  2:     total = 1", "a\n    total = 1\n"),
    "numbers with tabs": ("a\n\nb\n", "1\ta\n2\t\n3\tb", "1\ta\n2\t\n3\tc", "a\n\nc\n"),
    "numbers in old_str alone": ("a\nb\n", "1: a\n2: b", "a\n404: gone", "a\n404: gone\n"),
    "a line from a search": (NESTED, "3: go()", "run()", NESTED.replace("go", "run")),
    "numbers that are code": ("1: a\n2: b\na\n", "1: a", "1: c", "1: c\n2: b\na\n"),
}

# The file, old_str, and what the error says.
REFUSED = {
    "twice": ("x=1\ny\nx=1\n", "x=1", r"lines 1, 3"),
    "overlapping": ("a\na\na\n", "a\na", r"lines 1, 2"),
    "twice but for indentation": ("\tgo()\n\t\tgo()\n", "    go()", r"more than once"),
    "only similar": ("a\nrate = 10\nb\n", "rate = 11", r"from line 2:\nrate = 10$"),
    "one line differs": (NESTED, "def f(self):\n    run()\n    end()", r"from line 2:\n    def f\(self\):\n        go"),
    "other quotation marks": ("say(“hi”)\n", 'say("hi")', r"say\(“hi”\)"),
    "other nesting": ("if a:\n    go()\nend()\n", "if a:\n  go()\n  end()", r"nearest text"),
    "spaces inside a line": ("s = 'a  b'\n", "s = 'a b'", r"nearest text"),
    "another key": ('codes = {2: "a"}\n', '3: "a"', r"not in f.txt"),
    "escaped line breaks": ("a\nb\n", r"a\nb", r"real line breaks"),
    "done already": ("the new text\n", "the old text", r"already there, at line 1"),
    "nothing like it": ("a\n", "zebra", r"Nothing is like it"),
    "empty": ("a\n", "", r"empty"),
    "blank": ("a\n", " \n ", r"not in f.txt"),
    "an empty file": ("", "a", r"is empty"),
}


def edited(content, old, new, everywhere=False):
    file = TextFile(Path("f.txt"), content.encode())
    return file.replace(find_ranges(file, old, new, everywhere)).after.decode()


@pytest.mark.parametrize("before, old, new, after", FORGIVEN.values(), ids=FORGIVEN)
def test_layout_may_differ(before, old, new, after):
    assert edited(before, old, new) == after


@pytest.mark.parametrize("before, old, advice", REFUSED.values(), ids=REFUSED)
def test_nothing_is_guessed(before, old, advice):
    with pytest.raises(ToolError, match=advice):
        edited(before, old, "the new text")


def test_every_match_is_replaced_when_asked():
    assert edited("x\r\nx\n", "x", "y\nz", everywhere=True) == "y\r\nz\r\ny\nz\n"
    assert edited("\tgo()\n\t\tgo()\n", "  go()", "  run()", everywhere=True) == "\trun()\n\t\trun()\n"
