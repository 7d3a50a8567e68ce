"""The walk through an edit in docs/architecture.md names functions that such an edit really calls."""

import re
import sys
from pathlib import Path

import pytest

from tests.support.agent import play
from tests.support.guided import put, small_model
from tests.support.provider import ScriptedProvider, calls, says

PAGE = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
_, NATIVE, GUIDED, SHARED = re.findall(r"```text\n(.*?)\n```", PAGE, re.DOTALL)


def functions_in(walk, protocol, folder=""):
    """Each function of the walk, with its file."""
    other = "Guided:" if protocol == "native" else "Native:"
    rows = [re.split(r" {2,}", line.strip()) for line in walk.split("\n") if other not in line]
    return {(name, folder + path) for names, path, *_ in rows for name in names.split(", ")}


def names_of(code):
    path = code.co_filename.rpartition("/coding_agent/")[2]
    return {(code.co_name, path), (code.co_qualname, path)}


@pytest.mark.parametrize("protocol", ["native", "guided"])
async def test_the_walk_follows_the_code(tmp_path, protocol):
    put(tmp_path, {"settings.py": "RETRIES = 3\n"})
    native = ScriptedProvider(calls("str_replace", path="settings.py", old_str="3", new_str="5"), says("Done."))
    model = native if protocol == "native" else small_model("change", drafts=["RETRIES = 5"])
    walk = functions_in(NATIVE, protocol) if protocol == "native" else functions_in(GUIDED, protocol, "agent/guided/")
    called = set()
    sys.setprofile(lambda frame, *_: called.update(names_of(frame.f_code)))
    try:
        report = await play(tmp_path, model, "set RETRIES to 5 in settings.py", tool_calls=protocol)
    finally:
        sys.setprofile(None)
    assert report.files_changed == ("settings.py",)
    assert (walk | functions_in(SHARED, protocol)) - called == set()
