import pytest

from coding_agent.code.edit.blend import blend, reindented
from coding_agent.code.edit.document import Document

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
    source = Document(path, text)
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
    ("path", "head", "rest", "foot"),
    [
        ("a.py", "def f():\n    return f'''a", "  {b}\n \nc'''", "    pass"),
        ("a.js", "f() {\n    return `a", "  ${b}\nc`;", "}"),
        ("a.go", "func f() string {\n    return `a", "  b\nc`", "}"),
        ("a.rs", 'fn f() {\n    g("a', '  b\nc");', "}"),
        ("a.rb", "def f\n    <<TEXT", "  b\nTEXT", "end"),
        ("a.php", "function f() {\n    return <<<TEXT", "  b\nTEXT;", "}"),
        ("a.cs", 'string F() {\n    return @"a', '  b\nc";', "}"),
    ],
)
def test_the_inside_of_a_string_is_not_indented(path, head, rest, foot):
    head, rest, foot = (part.split("\n") for part in (head, rest, foot))
    expected = [*(f"  {line}" for line in head), *rest, f"  {foot[0]}"]
    assert reindented(head + rest + foot, "  ", Document(path, "")) == expected


def test_a_docstring_is_indented_with_its_function():
    lines = ["def f():", "    '''One.", "    Two.'''"]
    assert reindented(lines, "    ", Document("a.py", "")) == [f"    {line}" for line in lines]


def test_spaces_in_a_string_do_not_become_tabs():
    rewrite = "func f() {\n    g(`\n  b`)\n}"
    assert blended("func f() {\n\tg()\n}\n", rewrite, "a.go") == "func f() {\n\tg(`\n  b`)\n}\n"


def test_a_string_that_the_model_shifted_with_its_method_stays_as_the_file_has_it():
    method = "    def f(self):\n        return g('''\n            a\n        ''', 1)\n"
    rewrite = "def f(self):\n    return h('''\n        a\n    ''', 1)"
    assert blended(method, rewrite) == method.replace("g(", "h(")
