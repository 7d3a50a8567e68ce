"""Exceptions that name no file and no definition."""

import json

import pytest

from tests.support.guided import files_in, guide, put, replacing, small_model

STYLES = "header {\n  margin: 4px;\n}\n\nfooter {\n  margin: 4px;\n}\n"
STEPS = "def load():\n    return 4\n\n\ndef _scale():\n    return 4\n"
MENU = json.dumps([{"name": "tea", "price": 4}, {"name": "cake", "price": 4}], indent=2) + "\n"


@pytest.mark.parametrize(
    ("path", "old", "order", "exception"),
    [
        ("page.css", STYLES, "double the margins", "except the footer"),
        ("menu.json", MENU, "double the prices", "except for cake"),
    ],
    ids=["a CSS rule", "a JSON record"],
)
async def test_an_exception_protects_its_whole_block(tmp_path, path, old, order, exception):
    put(tmp_path, {path: old})
    model = small_model("change exclude", drafts=[replacing("4", "8")])
    await guide(tmp_path, f"{order}, {exception}", model)
    assert files_in(tmp_path) == {path: old.replace("4", "8", 1)}


@pytest.mark.parametrize(
    ("path", "old", "exception", "quote"),
    [("steps.py", STEPS, "the private helper", "def _scale():"), ("page.css", STYLES, "at the bottom", "footer {")],
    ids=["a function", "a CSS rule"],
)
async def test_an_exception_that_the_model_points_out_is_kept(tmp_path, path, old, exception, quote):
    put(tmp_path, {path: old})
    model = small_model("change exclude", drafts=[old.replace("4", "8")], text=quote)
    await guide(tmp_path, f"double the numbers, except {exception}", model)
    assert files_in(tmp_path) == {path: old.replace("4", "8", 1)}


@pytest.mark.parametrize("quote", ["margin: 4px;", "aside {", ""], ids=["two lines", "no line", "nothing"])
async def test_a_quote_that_is_not_of_one_line_protects_nothing(tmp_path, quote):
    put(tmp_path, {"page.css": STYLES})
    draft = STYLES.replace("4", "8")
    model = small_model("change exclude", drafts=[draft], text=quote)
    await guide(tmp_path, "double the margins, except at the bottom", model)
    assert files_in(tmp_path) == {"page.css": draft}


async def test_a_test_whose_name_has_the_excluded_words_does_not_stand_in_for_the_code(tmp_path):
    fares = 'def fare(rider):\n    if rider in ("child", "senior"):\n        return 4\n    return 9\n'
    files = {"fares.py": fares, "test_fares.py": "def test_adults_pay_in_full():\n    assert True\n"}
    put(tmp_path, files)
    model = small_model("change exclude", names="fares.py", drafts=[fares.replace("4", "2")])
    await guide(tmp_path, "halve the child fare, don't change what seniors pay", model)
    assert files_in(tmp_path) == files


async def test_a_draft_that_changes_only_what_is_excluded_is_tried_again_in_the_same_file(tmp_path):
    fares = 'def fare(rider):\n    if rider in ("child", "senior"):\n        return 4\n    return 9\n'
    split = fares.replace("    if", '    if rider == "child":\n        return 2\n    if')
    put(tmp_path, {"fares.py": fares, "stops.py": "def fare_stage():\n    return 4\n"})
    model = small_model("change exclude", names="fares.py", drafts=[fares.replace("4", "2"), split])
    report = await guide(tmp_path, "halve the child fare, don't change what seniors pay", model)
    assert report.files_changed == ("fares.py",) and files_in(tmp_path)["fares.py"] == split


async def test_a_line_put_into_an_excluded_function_is_not_applied(tmp_path):
    old = "def save(note):\n    return note\n"
    put(tmp_path, {"notes.py": old})
    model = small_model("change exclude", drafts=[old.replace("    return", "    assert note\n    return")])
    assert not (await guide(tmp_path, "check each note, don't touch `save`", model)).files_changed


@pytest.mark.parametrize("words", ["except", "apart from", "aside from", "other than", "with the exception of"])
@pytest.mark.parametrize("label", ["exclude", "runtime"])
async def test_an_exception_to_a_change_everywhere_is_enforced(tmp_path, words, label):
    put(tmp_path, {"steps.py": STEPS})
    model = small_model(f"everywhere {label}", drafts=[replacing("4", "8")], text="_scale")
    await guide(tmp_path, f"double each number {words} in `_scale`", model)
    assert files_in(tmp_path) == {"steps.py": STEPS.replace("4", "8", 1)}


async def test_a_file_to_change_is_not_excluded_with_a_limit_in_the_same_clause(tmp_path):
    put(tmp_path, {"page.css": STYLES, "steps.py": STEPS})
    draft = STYLES.replace("4", "8", 1)
    model = small_model("change change", names="page.css", drafts=[draft], text="the footer")
    await guide(tmp_path, "It looks cramped, so double the margins in page.css (not the footer's)", model)
    assert files_in(tmp_path) == {"page.css": draft, "steps.py": STEPS}


async def test_an_excepted_file_stays_even_if_its_clause_is_taken_for_a_case_to_handle(tmp_path):
    put(tmp_path, {"steps.py": STEPS, "legacy.py": STEPS})
    model = small_model("everywhere runtime", drafts=[replacing("4", "8")], text="legacy.py", search_for="4")
    report = await guide(tmp_path, "double every 4, except legacy.py", model)
    assert report.files_changed == ("steps.py",)


async def test_a_limit_holds_in_an_order_that_proves_to_be_a_bug_report(tmp_path):
    put(tmp_path, {"app.py": "from config import N\n\nprint(N * 4)\n", "config.py": "N = 4\n"})
    model = small_model("change change", "config.py", [replacing("4", "8")], "config.py", type="bug report")
    report = await guide(tmp_path, "`python3 app.py` should print more. config.py stays as it is", model)
    assert report.files_changed == ("app.py",)
