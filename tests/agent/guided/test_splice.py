from pathlib import Path

import pytest

from coding_agent.agent.guided.model import Form, fenced_code
from coding_agent.agent.guided.source import Source
from coding_agent.agent.guided.splice import blend
from coding_agent.workspace.text import TextFile

AREA = '''\
def area(width,
         height):
    """The area.

    In metres.
    """
    # Sizes may be text.
    unit = 'm'  # SI

    # Multiply.
    return width + height
'''


def blended(text, rewrite, path="a.py"):
    source = Source(path, TextFile(Path(path), text.encode()))
    return "\n".join(blend(source, source.whole, rewrite.split("\n"))) + "\n"


def test_only_the_changed_line_differs():
    rewrite = 'def area(width, height):\n    """New."""\n    unit = "m"\n    # Fixed!\n    return width * height'
    assert blended(AREA, rewrite) == AREA.replace("+", "*")


def test_a_new_first_statement_goes_below_the_docstring_and_above_the_next_comment():
    rewrite = "def area(width, height):\n    assert width\n    unit = 'm'\n    return width + height"
    assert blended(AREA, rewrite) == AREA.replace("    # Sizes", "    assert width\n    # Sizes")


def test_a_deleted_line_takes_its_comment_but_not_the_docstring():
    rewrite = "def area(width, height):\n    return width + height"
    assert blended(AREA, rewrite) == AREA.replace("    # Sizes may be text.\n    unit = 'm'  # SI\n", "")


def test_comments_between_changed_lines_stay():
    rewrite = "def area(width, height):\n    unit = 'cm'\n    return width * height"
    assert blended(AREA, rewrite) == AREA.replace("'m'  # SI", "'cm'").replace("+", "*")


def test_spaces_become_the_files_tabs():
    assert blended("func f() {\n\tgo a()\n}\n", "func f() {\n    go b()\n}", "a.go") == "func f() {\n\tgo b()\n}\n"


def test_a_change_inside_a_string_is_a_change():
    assert blended('X = "a b"\n', 'X = "a  b"') == 'X = "a  b"\n'


@pytest.mark.parametrize(
    "reply",
    [
        "():\n    pass",
        "():\n    pass\n```\nThat is all. Use ```f()```.",
        "```python\ndef f():\n    pass\n```",
        "Here it is:\n```\ndef f():\n    pass\n```\nDone.",
        "def f():\n    pass\n",
    ],
)
def test_code_is_read_with_or_without_the_prefill(reply):
    assert fenced_code(reply, Form("python", 100, "def f"))[0] == "def f():\n    pass"


def test_a_files_own_fences_are_text():
    text = "# Use\n```sh\nmake\n```\nMore."
    assert fenced_code(f"{text}\n````", Form("md", 100, fence="````"))[0] == text
