"""How much of a file the model has to write."""

import pytest

from tests.support.guided import files_in, guide, is_for_a_draft, put, small_model
from tests.support.provider import says

FUNCTIONS = """\
def count(notes):
    kept = list(notes)
    return len(kept)


def first(notes):
    return notes[0]
"""
METHODS = """\
class Book:
    def first(self):
        return self.notes[0]

    def count(self):
        return len(self.notes)
"""
JAVASCRIPT = """\
export function count(notes) {
  return notes.length;
}

export function first(notes) {
  return notes[0];
}
"""
OTHER = {"other.py": "WIDTH = 80\n"}


@pytest.mark.parametrize(
    ("path", "old", "rest", "new"),
    [
        ("a.py", FUNCTIONS, "(notes):\n    kept = set(notes)\n    return len(kept)", FUNCTIONS.replace("list", "set")),
        (
            "a.py",
            METHODS,
            "(self):\n        return len({*self.notes})",
            METHODS.replace("(self.notes)", "({*self.notes})"),
        ),
        (
            "a.js",
            JAVASCRIPT,
            "(notes) {\n  return new Set(notes).size;\n}",
            JAVASCRIPT.replace("notes.length", "new Set(notes).size"),
        ),
    ],
    ids=["a Python function", "a Python method", "a JavaScript function"],
)
async def test_a_later_attempt_drafts_only_one_function(tmp_path, path, old, rest, new):
    put(tmp_path, OTHER | {path: old})
    await guide(tmp_path, "count() each once", small_model("change", function="count", drafts=[old, says(rest)]))
    assert files_in(tmp_path) == OTHER | {path: new}


@pytest.mark.parametrize(
    "short",
    [says("(notes):\n    kept = set(notes)"), says("(notes):\n    kept = set(notes)\n    return len", cut_off=True)],
    ids=["it ends after the change", "it runs out of room"],
)
async def test_a_function_that_is_cut_short_gives_way_to_the_whole_file(tmp_path, short):
    put(tmp_path, OTHER | {"a.py": FUNCTIONS})
    whole = FUNCTIONS.replace("list", "set")
    model = small_model("change", function="count", drafts=[FUNCTIONS, short, whole])
    await guide(tmp_path, "count() each once", model)
    _, second, third, *_ = filter(is_for_a_draft, model.requests)
    assert files_in(tmp_path) == OTHER | {"a.py": whole}
    assert second.prefill.endswith("def count") and "count" not in third.prefill


@pytest.mark.parametrize(("tail", "is_stopped"), [("", True), ("\n\nprint(count([]))\n", False)])
async def test_a_module_with_imports_is_stopped_before_it_gains_a_program(tmp_path, tail, is_stopped):
    old = f'"""Notes."""\n\nimport os\n\n\ndef count(notes):\n    return len(notes)\n{tail}'
    put(tmp_path, {"notes.py": old, "other.py": "def other():\n    return 1\n"})
    model = small_model("change", drafts=[old.replace("len(notes)", "len(set(notes))")])
    await guide(tmp_path, "count() each once", model)
    assert any("\ndef main(" in request.stop for request in model.requests) is is_stopped
