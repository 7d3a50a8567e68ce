"""What the model drops unasked is put back."""

import pytest

from coding_agent.agent.guided.draft.cleanup import own_part, with_one_definition_each, with_unswept_lines
from coding_agent.agent.guided.intent import Intent
from coding_agent.code.edit.document import Document
from tests.support.guided import files_in, guide, put, small_model

OLD = "LIMIT = 9\n\n\ndef count(notes):\n    kept = notes[:LIMIT]\n    kept.sort()\n    return len(kept)\n"
NEW = OLD.replace("len(kept)", "len(set(kept))")


@pytest.mark.parametrize(
    ("draft", "kept"),
    [(NEW.replace("\n\n\n", "\n"), NEW), (NEW.replace("    kept = notes[:LIMIT]\n", ""), OLD)],
    ids=["blank lines are put back", "a lost variable is refused"],
)
async def test_nothing_is_dropped_unasked(tmp_path, draft, kept):
    put(tmp_path, {"notes.py": OLD})
    await guide(tmp_path, "count each once in line 7", small_model("change", drafts=[draft]))
    assert files_in(tmp_path) == {"notes.py": kept}


@pytest.mark.parametrize(
    ("task", "draft"),
    [
        ("use fewer blank lines", OLD.replace("\n\n\n", "\n\n")),
        ("stop sorting them", OLD.replace("    kept.sort()\n", "")),
    ],
    ids=["blank lines", "a statement"],
)
async def test_lines_that_were_to_go_stay_away(tmp_path, task, draft):
    put(tmp_path, {"notes.py": OLD})
    await guide(tmp_path, task, small_model("change", drafts=[draft]))
    assert files_in(tmp_path) == {"notes.py": draft}


@pytest.mark.parametrize(
    ("old", "reply", "part"),
    [
        ("", "# notes.py\nx = 1", "x = 1"),
        ("", "x = 1\n\n# cli.py\ny = 2", "x = 1"),
        ("", "cli.py:\ny = 2\n\nnotes.py:\nx = 1", "x = 1"),
        ("", "x = 1\n# other.py\ny = 2", "x = 1\n# other.py\ny = 2"),
        ("# notes.py\nx = 0\n", "# notes.py\nx = 1", "# notes.py\nx = 1"),
    ],
    ids=["its name", "another file after it", "another file before it", "no file of the plan", "its own comment"],
)
def test_only_a_files_own_part_of_a_reply_is_kept(old, reply, part):
    assert own_part(reply, Document("notes.py", old), ["notes.py", "cli.py"]) == part


def test_a_document_keeps_a_heading_that_names_a_file():
    text = "# Notes\n\n# cli.py\nRun it."
    assert own_part(text, Document("README.md", ""), ["cli.py"]) == text


@pytest.mark.parametrize(
    ("old", "draft", "kept"),
    [
        ("x = 1\nprint(x)\n", "x = 2\nrepr(x)\n", "x = 1\nrepr(x)\n"),
        ("x = 1\nprint(x)\n", "y = 1\nrepr(y)\n", "y = 1\nrepr(y)\n"),
        ("x = [\n    print(1)]\n", "x = (\n    repr(1))\n", "x = (\n    repr(1))\n"),
        ("x = 1\nprint(x)\n", "import log\nx = 1\nlog.say(x)\n", "import log\nx = 1\nlog.say(x)\n"),
    ],
    ids=["an unrelated line", "a name in use", "a bracket", "a new line"],
)
def test_a_sweep_changes_a_line_without_its_word_only_where_the_rest_needs_that(old, draft, kept):
    assert with_unswept_lines(Document("a.py", old), Document("a.py", draft), "print").text == kept


SIZE = "def size(notes):\n    return len(notes)\n"
NEW_SIZE = SIZE.replace("len(notes)", "len(set(notes))")
CALLER = "\n\ndef show(notes):\n    print(size(notes))\n"


def merged(old, draft):
    return with_one_definition_each(Document("notes.py", old), Document("notes.py", draft), Intent("", "change")).text


async def test_a_function_that_is_written_again_takes_the_place_of_the_first(tmp_path):
    put(tmp_path, {"notes.py": SIZE + CALLER})
    draft = f"{SIZE}{CALLER}\n\n# Corrected:\n{NEW_SIZE}"
    await guide(tmp_path, "count each once in notes.py", small_model("change", drafts=[draft]))
    assert files_in(tmp_path) == {"notes.py": NEW_SIZE + CALLER}


@pytest.mark.parametrize(
    ("old", "draft"),
    [
        (SIZE, f"{SIZE}\n\nplain_size = size\n\n\n{NEW_SIZE}"),
        (SIZE, f"@overload\n{SIZE}\n\n{NEW_SIZE}"),
        (SIZE, "if FAST:\n    def size(notes): return 1\nelse:\n    def size(notes): return 2\n"),
        (f"{SIZE}\n\n{SIZE}", f"{SIZE}\n\n{NEW_SIZE}"),
        (SIZE, f"{SIZE}\n\nLIMIT = 5\n\n\n{NEW_SIZE.replace('notes):', 'notes, limit=LIMIT):')}"),
    ],
    ids=["an alias", "an overload", "branches", "two from the start", "a default from in between"],
)
def test_two_versions_stay_where_both_may_be_meant(old, draft):
    assert merged(old, draft) == draft


def test_the_users_comment_above_a_second_version_stays():
    comment = "\n# Keep in step with report.sql.\n"
    assert merged(SIZE + comment, SIZE + comment + NEW_SIZE) == NEW_SIZE + comment


@pytest.mark.parametrize(
    ("task", "result"), [("add a function for distinct notes", SIZE), ("add a check for twins to size", NEW_SIZE)]
)
async def test_an_addition_replaces_only_a_function_that_the_request_names(tmp_path, task, result):
    put(tmp_path, {"notes.py": SIZE})
    await guide(tmp_path, task, small_model("add", drafts=[f"{SIZE}\n\n{NEW_SIZE}"]))
    assert files_in(tmp_path) == {"notes.py": result}
