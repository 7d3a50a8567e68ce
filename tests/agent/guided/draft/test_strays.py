"""What a draft gains and nothing uses is taken out."""

import pytest

from tests.support.guided import files_in, guide, put, small_model

NOTES = "def count(notes):\n    return len(notes)\n"
ONCE = NOTES.replace("len(notes)", "len(set(notes))")
CLI = "import notes\n\n\ndef show(texts):\n    print(notes.count(texts))\n"
HELPER = "\n\ndef width():\n    return 9\n"
TWIN = "\n\ndef show(texts):\n    print(count(texts))\n"


async def after(project, task, draft):
    put(project, {"notes.py": NOTES, "cli.py": CLI})
    await guide(project, task, small_model("add", names="notes.py", drafts=[draft]))
    return files_in(project)["notes.py"]


@pytest.mark.parametrize(
    "draft",
    [ONCE + TWIN, ONCE + HELPER + TWIN.replace("count(texts)", "width()"), f"import argparse\n\n\n{ONCE}"],
    ids=["a twin", "with its helper", "an import"],
)
async def test_a_stray_is_taken_out(tmp_path, draft):
    assert await after(tmp_path, "skip twins in notes.py", draft) == ONCE


@pytest.mark.parametrize(
    ("task", "draft"),
    [
        ("skip twins in notes.py", ONCE + HELPER),
        ("skip twins in notes.py", ONCE.replace("    return", "    show(notes)\n    return") + TWIN),
        ("give notes.py a show of its own", ONCE + TWIN),
        ("import argparse in notes.py", f"import argparse\n\n\n{NOTES}"),
        ("skip twins in notes.py", f"from __future__ import annotations\n\n\n{ONCE}"),
    ],
    ids=["no twin", "a twin in use", "a twin that is asked for", "an import that is asked for", "one with an effect"],
)
async def test_what_may_be_meant_stays(tmp_path, task, draft):
    assert await after(tmp_path, task, draft) == draft


async def test_a_sweep_adds_no_function_that_nothing_calls(tmp_path):
    put(tmp_path, {"notes.py": NOTES, "cli.py": CLI})
    model = small_model("everywhere", drafts=[ONCE + HELPER])
    await guide(tmp_path, "skip twins in every len", model)
    assert files_in(tmp_path) == {"notes.py": ONCE, "cli.py": CLI}
