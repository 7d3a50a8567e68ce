"""What the model drops unasked is put back."""

import pytest

from tests.support.guided import files_in, guide, put, small_model

OLD = "LIMIT = 9\n\n\ndef count(notes):\n    kept = notes[:LIMIT]\n    kept.sort()\n    return len(kept)\n"
NEW = OLD.replace("len(kept)", "len(set(kept))")


@pytest.mark.parametrize(
    "draft",
    [NEW.replace("\n\n\n", "\n"), NEW.replace("LIMIT = 9\n\n\n", ""), NEW.replace("    kept = notes[:LIMIT]\n", "")],
    ids=["blank lines", "a constant", "a local variable"],
)
async def test_blank_lines_and_bindings_that_are_still_used_are_put_back(tmp_path, draft):
    put(tmp_path, {"notes.py": OLD})
    await guide(tmp_path, "count each once", small_model("change", drafts=[draft]))
    assert files_in(tmp_path) == {"notes.py": NEW}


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
