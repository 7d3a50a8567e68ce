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


def functions_in(walk, protocol):
    other = "Guided:" if protocol == "native" else "Native:"
    lines = [line.strip().split("  ")[0] for line in walk.split("\n") if other not in line]
    return [name for line in lines for name in line.split(", ")]


@pytest.mark.parametrize("protocol", ["native", "guided"])
async def test_the_walk_follows_the_code(tmp_path, protocol):
    put(tmp_path, {"settings.py": "RETRIES = 3\n"})
    native = ScriptedProvider(calls("str_replace", path="settings.py", old_str="3", new_str="5"), says("Done."))
    model, walk = (native, NATIVE) if protocol == "native" else (small_model("change", drafts=["RETRIES = 5"]), GUIDED)
    called = set()
    sys.setprofile(lambda frame, *_: called.update([frame.f_code.co_name, frame.f_code.co_qualname]))
    try:
        report = await play(tmp_path, model, "set RETRIES to 5 in settings.py", tool_calls=protocol)
    finally:
        sys.setprofile(None)
    assert report.files_changed == ("settings.py",)
    assert set(functions_in(f"{walk}\n{SHARED}", protocol)) - called == set()
