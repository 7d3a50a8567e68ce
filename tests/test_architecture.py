"""The walk through an edit in docs/architecture.md names functions that such an edit really calls."""

import re
import sys
from pathlib import Path

import pytest

from tests.support.agent import play
from tests.support.guided import put, small_model
from tests.support.provider import ScriptedProvider, calls, says

PAGE = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
NATIVE, GUIDED, SHARED = re.findall(r"```text\n(.*?)\n```", PAGE, re.DOTALL)


def functions_in(walk):
    """Each function of the walk, with its file."""
    rows = [re.split(r" {2,}", line.strip()) for line in walk.split("\n")]
    return {(name, path) for name, path, _ in rows}


def names_of(code):
    path = code.co_filename.rpartition("/coding_agent/")[2]
    return {(code.co_name, path), (code.co_qualname, path)}


@pytest.mark.parametrize("protocol", ["native", "guided"])
async def test_the_walk_follows_the_code(tmp_path, protocol):
    put(tmp_path, {"settings.py": "DEBUG = True\n"})
    native = ScriptedProvider(calls("str_replace", path="settings.py", old_str="True", new_str="False"), says("Done."))
    model = native if protocol == "native" else small_model("change", drafts=["DEBUG = False"])
    walk = functions_in(NATIVE if protocol == "native" else GUIDED)
    called = set()
    sys.setprofile(lambda frame, *_: called.update(names_of(frame.f_code)))
    try:
        report = await play(tmp_path, model, "turn DEBUG off in settings.py", tool_calls=protocol)
    finally:
        sys.setprofile(None)
    assert report.files_changed == ("settings.py",)
    assert (walk | functions_in(SHARED)) - called == set()
