"""A bug of one line, which the model mends by finishing that line without sight of it."""

import pytest

from tests.support.guided import files_in, guide, put, replacing, small_model
from tests.support.provider import ScriptedProvider, says

BILL = """def total(energy, standing):
    subtotal = energy + standing
    tax = round(energy / 7)
    return subtotal + tax
"""
FIXED = BILL.replace("round(energy", "round(subtotal")
TEST = "from bill import total\n\n\ndef test_total():\n    assert total(700, 70) == 880\n"
CLI = 'from bill import total\n\nif __name__ == "__main__":\n    print("Due:", total(700, 70))\n'
PROJECT = {"bill.py": BILL, "cli.py": CLI, "test_bill.py": TEST}


def completing_model(endings, labels="fix", **options):
    """`endings` has how it goes on from each start of a line. It finishes other lines as they are."""
    rest = small_model(labels, "bill.py", [replacing("880", "870")], **options)

    def reply(request):
        if not request.prefill.startswith("```python\ndef total") or request.stop != ("\n",):
            return rest.script[0](request)
        as_it_is = BILL.removeprefix(request.prefill.removeprefix("```python\n")).partition("\n")[0]
        return says(endings.get(request.prefill.rpartition("\n")[2].strip(), as_it_is))

    return ScriptedProvider(*[reply] * 80)


async def fix(project, task, model):
    put(project, PROJECT)
    return await guide(project, task, model, sandbox="on", check=None)


@pytest.mark.parametrize(
    "endings",
    [
        {"tax": " = round(subtotal / 7)"},
        {"tax": " = []", "tax = round(": "subtotal / 7)"},
        {"tax": " = subtotal / 7", "tax = round(": "subtotal / 7, 2)"},
    ],
    ids=["at once", "from further on", "without the model's other changes"],
)
async def test_the_smallest_change_that_passes_the_test_is_applied(tmp_path, endings):
    report = await fix(tmp_path, "test_total fails", completing_model(endings))
    assert (files_in(tmp_path), report.confidence.level) == (PROJECT | {"bill.py": FIXED}, "tested")


@pytest.mark.parametrize("endings", [{"return": " 880"}, {"return": " max(subtotal, 880)"}, {"tax": " = 110"}])
async def test_a_line_that_spells_out_the_answer_is_no_fix(tmp_path, endings):
    await fix(tmp_path, "test_total fails", completing_model(endings))
    assert files_in(tmp_path) == PROJECT


async def test_the_mended_line_keeps_its_comment(tmp_path):
    put(tmp_path, PROJECT | {"bill.py": BILL.replace("tax\n", "energy  # VAT included\n")})
    model = completing_model({"return": " subtotal + tax + 10"})
    await guide(tmp_path, "test_total fails", model, sandbox="on", check=None)
    assert files_in(tmp_path)["bill.py"] == BILL.replace("tax\n", "tax + 10  # VAT included\n")


@pytest.mark.parametrize(
    ("task", "labels", "changed"),
    [
        ("test_total itself is wrong", "fix", "test_bill.py"),
        ("test_bill.py expects the wrong figure. Don't touch cli.py", "fix exclude", "test_bill.py"),
        ("test_total is wrong. Don't touch the tests", "fix exclude", "bill.py"),
    ],
)
async def test_the_code_is_not_bent_to_a_test_that_the_user_blames(tmp_path, task, labels, changed):
    blame = {"text": " is written wrongly", "the user reports": "a mistake in the test file"}
    model = completing_model({"tax": " = round(subtotal / 7)"}, labels, **blame)
    assert (await fix(tmp_path, task, model)).files_changed == (changed,)


@pytest.mark.parametrize(
    ("task", "labels"),
    [
        ("pytest shows 1 failed in the cli", "fix"),
        ("pytest --lf is red", "fix"),
        ("the total test fails, please fix it", "create fix"),
    ],
    ids=["by the runner's name", "with the runner's flag", "with a wrong label"],
)
async def test_the_search_starts_however_the_failure_is_told(tmp_path, task, labels):
    await fix(tmp_path, task, completing_model({"tax": " = round(subtotal / 7)"}, labels))
    assert files_in(tmp_path) == PROJECT | {"bill.py": FIXED}
