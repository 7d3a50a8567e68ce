"""Exceptions that name no file and no definition."""

import json

import pytest

from tests.support.guided import drafts_asked_of, files_in, guide, put, replacing, small_model

STYLES = "header {\n  margin: 4px;\n}\n\nfooter {\n  margin: 4px;\n}\n"
MENU = json.dumps([{"name": "tea", "price": 4}, {"name": "cake", "price": 4}], indent=2) + "\n"


@pytest.mark.parametrize(
    ("path", "old", "order", "exception"),
    [
        ("page.css", STYLES, "double the margins", "except the footer"),
        ("menu.json", MENU, "double the prices", "except for cake"),
    ],
    ids=["a CSS rule", "a JSON record"],
)
async def test_an_exception_protects_its_whole_block_and_the_model_is_not_told_of_it(
    tmp_path, path, old, order, exception
):
    put(tmp_path, {path: old})
    model = small_model("change exclude", drafts=[replacing("4", "8")])
    await guide(tmp_path, f"{order}, {exception}", model)
    assert files_in(tmp_path) == {path: old.replace("4", "8", 1)}
    assert all(order in prompt and exception not in prompt for prompt in drafts_asked_of(model))


async def test_an_exception_that_code_cannot_place_is_left_to_the_model(tmp_path):
    put(tmp_path, {"page.css": STYLES})
    model = small_model("change exclude", drafts=[STYLES.replace("4", "8", 1)])
    await guide(tmp_path, "double the margins, except at the bottom", model)
    assert "except at the bottom" in drafts_asked_of(model)[0]
