"""What makes a change likely when no test shows that it is right."""

import pytest

from tests.support.guided import guide, put, replacing, small_model

LIMITS = "RETRIES = 3\nDELAY = 3\n"


@pytest.mark.parametrize(
    ("draft", "confidence"),
    [
        ("RETRIES = 5\nDELAY = 3", "likely"),
        ("RETRIES = 6\nDELAY = 3", "unsure"),
        ("RETRIES = 3\nDELAY = 5", "unsure"),
        ("RETRIES = 5\nDELAY = 5", "unsure"),
        ("RETRIES = 3 + 5\nDELAY = 3", "unsure"),
    ],
    ids=["the value given", "another value", "another line", "two lines", "more than the value"],
)
async def test_a_change_of_one_value_is_likely_only_if_it_is_the_one_asked_for(tmp_path, draft, confidence):
    put(tmp_path, {"limits.py": LIMITS})
    report = await guide(tmp_path, "set the retries to 5", small_model("change", drafts=[draft]))
    assert report.files_changed == ("limits.py",) and report.confidence.level == confidence


@pytest.mark.parametrize(("has_tests", "confidence"), [(True, "likely"), (False, "unsure")])
async def test_a_finished_sweep_is_likely_if_the_tests_pass(tmp_path, has_tests, confidence):
    put(tmp_path, {"a.py": "A = float(1)\n", "b.py": "B = float(2)\n"})
    if has_tests:
        put(tmp_path, {"test_a.py": "from a import A\n\n\ndef test_a():\n    assert A == 1\n"})
    model = small_model("everywhere", drafts=[replacing("float", "int")], search_for="float")
    report = await guide(tmp_path, "swap every float for int", model, sandbox="on", check=None)
    assert report.files_changed == ("a.py", "b.py") and report.confidence.level == confidence


@pytest.mark.parametrize("task", ["set MAX_RETRIES to 5", "raise the retries by 5", "set the retries to 5 dozen"])
async def test_a_number_that_may_belong_elsewhere_or_mean_another_is_unsure(tmp_path, task):
    put(tmp_path, {"limits.py": f"{LIMITS}MAX_RETRIES = 9\n"})
    report = await guide(tmp_path, task, small_model("change", drafts=["RETRIES = 5\nDELAY = 3\nMAX_RETRIES = 9"]))
    assert report.confidence.level == "unsure"
