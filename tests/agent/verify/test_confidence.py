"""What a native turn says of its change. The guided protocol's own evidence is tested with it."""

import pytest

from coding_agent.frontends.headless.shapes import report_json
from coding_agent.frontends.record import describe_work
from tests.support.agent import play
from tests.support.guided import put
from tests.support.provider import ScriptedProvider, calls

SHOP = "def total(n):\n    return n * 2\n\n\ndef label(n):\n    return str(n)\n"
TESTS = "import shop\n\n\ndef test_total():\n    assert shop.total(2) == 4\n"


def edit(path, old, new):
    return calls("str_replace", path=path, old_str=old, new_str=new)


@pytest.fixture
def turn(tmp_path):
    async def turn(*edits, shop=SHOP, tests=TESTS, **options):
        put(tmp_path, {"shop.py": shop, "test_shop.py": tests, "README.md": "A shop.\n"})
        return await play(tmp_path, ScriptedProvider(*edits), **{"sandbox": "on", "check": None} | options)

    return turn


async def test_a_test_that_failed_and_now_passes_makes_it_tested(turn):
    report = await turn(edit("shop.py", "n * 3", "n * 2"), shop=SHOP.replace("* 2", "* 3"))
    assert report_json(report)["confidence"] == "tested"
    assert describe_work(report)[-1].startswith("Confidence: tested. test_shop.py::test_total failed before")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("== 4", "== 10"),
        ("def test_total", "import pytest\n\n\n@pytest.mark.skip\ndef test_total"),
        ("def test_total", "def test_other():\n    assert shop\n\n\ndef _test_total"),
        ("    assert", "    return\n    assert"),
        ("    assert", "    shop.total = lambda n: 4\n    assert"),
    ],
    ids=["another value", "skipped", "renamed", "left early", "stubbed"],
)
async def test_a_test_that_was_bent_to_pass_proves_nothing(turn, old, new):
    edits = edit("shop.py", "n * 3", "n * 5"), edit("test_shop.py", old, new)
    assert (await turn(*edits, shop=SHOP.replace("* 2", "* 3"))).confidence.level != "tested"


@pytest.mark.parametrize(("factor", "is_tested"), [("2", True), ("5", False)])
@pytest.mark.parametrize(
    "other",
    [
        edit("test_shop.py", "shop.total(2) == 4", "shop.total(2) > 0"),
        calls("write_file", path="conftest.py", content="import shop\n\nshop.total = lambda n: 4\n"),
        calls("write_file", path="pytest.ini", content="[pytest]\naddopts = --deselect test_shop.py::test_total\n"),
    ],
    ids=["a test", "a new conftest", "settings"],
)
async def test_the_tests_as_they_were_decide_what_is_mended(turn, other, factor, is_tested):
    tests = f"{TESTS}\n\ndef test_label():\n    assert shop.label(1)\n"
    report = await turn(edit("shop.py", "n * 3", f"n * {factor}"), other, shop=SHOP.replace("* 2", "* 3"), tests=tests)
    assert report.check.outcome == "passed"
    assert (report.confidence.level == "tested") == is_tested


@pytest.mark.parametrize("change", [edit("shop.py", "str(n)", "repr(n)"), edit("README.md", "A shop", "The shop")])
async def test_tests_that_never_reach_the_change_are_no_passed_check(turn, change):
    report = await turn(change)
    said = "\n".join(describe_work(report))
    assert "never reaches" in said and "Check passed" not in said and "Confidence: unsure" in said


async def test_old_tests_that_still_pass_do_not_show_that_the_request_is_met(turn):
    report = await turn(edit("shop.py", "n * 2", "n + n"))
    assert (report.check.reaches_change, report.confidence.level) == (True, "unsure")


async def test_a_new_test_that_reaches_the_change_makes_it_likely(turn):
    new_test = edit("test_shop.py", "== 4\n", '== 4\n    assert shop.label(1) == "#1"\n')
    assert (await turn(edit("shop.py", "str(n)", 'f"#{n}"'), new_test)).confidence.level == "likely"


@pytest.mark.parametrize("options", [{"check": "off"}, {"max_steps": 1}])
async def test_every_turn_that_changes_a_file_has_a_confidence(turn, options):
    report = await turn(edit("shop.py", "n * 2", "n + n"), calls("list_dir", path="."), **options)
    assert report.confidence.level == "unsure"
