from pathlib import Path

import pytest

from coding_agent.core.actions import FileChange
from coding_agent.core.errors import ToolError
from coding_agent.workspace.diffs import diff_size, unified_diff
from coding_agent.workspace.editing.omissions import omission_comment
from coding_agent.workspace.text import TextFile

CODE = "def a():\n    return 1\n\ndef b():\n    return 2\n" + "".join(f"value_{i} = {i}\n" for i in range(9))


@pytest.mark.parametrize(
    "before, first, last, new, after",
    [
        (b"a\r\nb\r\n", 2, 2, "x\ny", b"a\r\nx\r\ny\r\n"),
        (b"a\r\nb", 3, 2, "c\n", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", 3, 2, "c\n", b"a\r\nb\r\nc\r\n"),
        (b"\xef\xbb\xbfa\n", 1, 0, "x", b"\xef\xbb\xbfx\na\n"),
        (b"a\nb\nc\n", 2, 2, "", b"a\nc\n"),
        (b"a\nb\r\nc", 1, 3, "a\nb\n", b"a\nb"),
        (b"a\r\nb\nc", 1, 3, "a\nb\nc\nd\n", b"a\r\nb\nc\nd"),
        (b"", 1, 0, "a", b"a\n"),
        (b"a\r\nb", 1, 2, "a\nb\n", b"a\r\nb\r\n"),
        (b"a\n", 1, 1, "a", b"a\n"),
        (b"p\xe8re = 1\nm\xe9re = 2\n", 1, 2, "p\ufffdre = 3\nm\ufffdre = 4", b"p\xe8re = 3\nm\xe9re = 4\n"),
    ],
)
def test_a_rewrite_takes_the_files_form(before, first, last, new, after):
    assert TextFile(Path("f"), before).rewrite(first, last, new).after == after


@pytest.mark.parametrize("new, advice", [("año", "must be ASCII"), ("a\ufffdo", "stands for a byte")])
def test_text_that_a_legacy_file_cannot_hold_is_refused(new, advice):
    with pytest.raises(ToolError, match=advice):
        TextFile(Path("f"), b"se\xf1al\n").rewrite(1, 1, new)


def test_a_diff_hides_no_byte():
    diff = unified_diff(FileChange.whole(Path("f"), b"a\n\xf1\n--b\n", b"a\n\xf2\n--b"), "f")
    assert diff.split("\n")[2:] == [
        "@@ -1,3 +1,3 @@",
        " a",
        "-\\xf1",
        "---b",
        "+\\xf2",
        "+--b",
        "\\ No newline at end of file",
        "",
    ]
    assert diff_size(diff) == "+2 -2"


@pytest.mark.parametrize(
    "comment",
    [
        "# ... other functions as before",
        "// rest of the code remains the same",
        "/* existing code */",
        "<!-- rest of file unchanged -->",
        "-- ... remaining definitions ...",
        "{/* ...existing code... */}",
        "# (omitted for brevity)",
        "# ...",
        "// Rest unchanged",
        "# The rest of the file is unchanged.",
        "[... rest of the content ...]",
    ],
)
def test_a_comment_in_place_of_code_is_found(comment):
    assert omission_comment(CODE, f"def a():\n    return 1\n{comment}\n") == comment


@pytest.mark.parametrize(
    "line",
    ["    ...", "# Return the rest of the list.", "f(...rest)", 'print("Loading...")', "# Leave the input unchanged"],
)
def test_ordinary_code_is_no_omission(line):
    assert omission_comment(CODE, f"def a():\n{line}\n    return 7\n") is None


def test_a_comment_that_was_there_or_drops_nothing_is_no_omission():
    assert omission_comment(CODE + "# rest unchanged\n", "# rest unchanged\n") is None
    assert omission_comment(CODE, CODE + "# rest unchanged\n") is None
