"""A change that is due in many files."""

import pytest

from tests.support.guided import files_in, guide, put, replacing, small_model


@pytest.mark.parametrize("word", ["copyright", "Copyright"])
async def test_a_change_for_all_files_reaches_a_like_file_that_the_model_did_not_list(tmp_path, word):
    pages = {f"{name}.html": f"<h1>{name}</h1>\n<p>{word} 2023</p>\n" for name in ("home", "shop", "team")}
    unlike = {"history.html": "<p>Founded in 2023</p>\n", "terms.txt": f"{word} 2023\n"}
    put(tmp_path, pages | unlike)
    model = small_model("change", names="home.html shop.html", drafts=[replacing("2023", "2025")])
    await guide(tmp_path, "set the copyright to 2025 on all pages", model)
    assert files_in(tmp_path) == {path: text.replace("2023", "2025") for path, text in pages.items()} | unlike
