"""New code is written with the fields of its records in sight."""

import pytest

from tests.support.guided import guide, put, small_model
from tests.support.provider import text_of

REPORT = 'def paths(hits: list["Hit"]):\n    return [(hit.path, hit.status) for hit in hits]\n'
SLOWEST = "def slowest(hits):\n    return hits[0]\n"


@pytest.mark.parametrize(
    ("path", "text", "is_shown"),
    [
        ("parse.py", "class Hit:\n    path: str\n    millis: int\n", True),
        ("parse.py", "class Timer:\n    millis: int\n", False),
        ("parse.py", 'def hit(line):\n    return {"path": line, "millis": 3}\n', True),
        ("schema.sql", "CREATE TABLE hits (path TEXT, millis INT);\n", True),
        ("schema.sql", "CREATE TABLE timers (millis INT);\n", False),
        ("log.csv", "path,status,millis\n/,200,3\n", True),
        ("log.csv", "name,millis\nboot,3\n", False),
    ],
)
async def test_only_the_records_that_the_code_speaks_of_are_shown(tmp_path, path, text, is_shown):
    put(tmp_path, {"report.py": REPORT, path: text})
    model = small_model("add: slowest", names="report.py", drafts=[SLOWEST])
    await guide(tmp_path, "add slowest", model)
    assert ("millis" in text_of(model.requests[-1])) == is_shown
