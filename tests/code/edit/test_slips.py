import pytest

from coding_agent.code.edit.document import Document
from coding_agent.code.edit.slips import without_a_slip


@pytest.mark.parametrize(
    ("path", "body", "versions"),
    [
        (
            "a.py",
            "return 'é' if any(a) else a < 2",
            ["return 'é' if all(a) else a < 2", "return 'é' if any(a) else a <= 2"],
        ),
        ("a.py", "return a.min, 'max'  # any(a)", []),
        ("a.py", "return a << 2, '<'", []),
        ("a.js", "return a.some(Boolean);", ["return a.every(Boolean);"]),
        ("a.js", "return a.pop() > 2;", ["return a.shift() > 2;", "return a.pop() >= 2;"]),
    ],
)
def test_one_word_of_the_function_changes_at_a_time(path, body, versions):
    text = (
        f"def f(a):\n    {body}\n\nb = 1 < 2\n" if path == "a.py" else f"function f(a) {{\n  {body}\n}}\nb = 1 < 2;\n"
    )
    file = Document(path, text)
    found = without_a_slip(file, file.functions[0])
    assert [version.text for version in found] == [text.replace(body, version) for version in versions]
