"""A file's code, apart from its comments."""

import pytest

from coding_agent.code.edit.document import Document


@pytest.mark.parametrize(
    ("path", "code", "comment"),
    [
        ("a.py", "half = size // 2", "  # Rounded down."),
        ("a.py", "half = size // 2", ""),
        ("a.py", "title = 'é # 1'", " #noqa"),
        ("a.js", "const url = 'a // b';", " // Odd."),
        ("a.js", "call(/* first */ 1);", ""),
    ],
)
def test_only_a_comment_is_taken_from_the_end_of_a_line(path, code, comment):
    assert Document(path, f"{code}{comment}\n").code_on(1) == code
