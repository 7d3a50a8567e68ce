"""A doubtful request is read once more as a whole."""

import pytest

from tests.support.guided import files_in, guide, put, small_model

OLD, NEW = {"notes.py": "LIMIT = 3\n"}, {"notes.py": "LIMIT = 5\n"}


@pytest.mark.parametrize(
    ("task", "labels", "restated", "files"),
    [
        ("can we have a limit of five notes?", "question", " implement a", NEW),
        ("can we have a limit of five notes?", "question", " explain the", OLD),
        ("how would I get a limit of five notes?", "question", " implement a", OLD),
        ("I take this over soon. Walk me through it", "change review", " provide a", OLD),
        ("describe the limit", "docs", " describe the", OLD),
        ("Raise the limit to 5. No migration is needed", "change readonly", " increase the", NEW),
        ("Raise the limit to 5. No migration is needed", "change readonly", " outline the", OLD),
        ("The limit is too low. Don't change anything", "change readonly", " increase the", OLD),
    ],
)
async def test_the_verb_of_the_models_restatement_settles_whether_to_edit(tmp_path, task, labels, restated, files):
    put(tmp_path, OLD)
    wants = "edit" if "readonly" in labels else "reply"
    model = small_model(labels, names="notes.py", drafts=[NEW["notes.py"]], text=restated, I=wants)
    await guide(tmp_path, task, model)
    assert files_in(tmp_path) == files
