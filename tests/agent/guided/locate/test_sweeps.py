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


async def test_a_file_that_stays_unsound_is_named_and_the_others_go_ahead(tmp_path):
    def draft(request):
        return replacing("var ", "let ")(request).replace("let bad = 2;", "let bad = (2;")

    put(tmp_path, {"a.js": "var a = 1;\n", "b.js": "var bad = 2;\n", "c.js": "var c = 3;\n"})
    report = await guide(tmp_path, "modernise every var", small_model("everywhere", drafts=[draft]))
    assert files_in(tmp_path) == {"a.js": "let a = 1;\n", "b.js": "var bad = 2;\n", "c.js": "let c = 3;\n"}
    assert "b.js" in report.answer and (report.stop_reason, report.confidence.level) == ("stuck", "unsure")


async def test_a_name_that_is_to_change_everywhere_is_searched_for_whatever_the_model_lists(tmp_path):
    put(tmp_path, {"a.js": "var a = 1;\n", "b.js": "var b = 2;\n", "c.js": "let c = 3;\n"})
    model = small_model("change", names="c.js", drafts=[replacing("var", "let")])
    report = await guide(tmp_path, "replace each `var` with let", model)
    assert report.files_changed == ("a.js", "b.js")


async def test_a_complaint_before_an_order_to_remove_them_is_left_to_code(tmp_path):
    put(tmp_path, {"a.js": "console.log(1);\nrun();\n"})
    model = small_model("fix delete", expects="edit delete", delete="console.log", asks_to_delete="every console.log")
    await guide(tmp_path, "there are console.log calls all over, get rid of them", model)
    assert files_in(tmp_path) == {"a.js": "run();\n"}


async def test_the_replacement_is_not_taken_for_what_is_to_be_replaced(tmp_path):
    put(tmp_path, {"a.js": "log.info(1);\n", "b.js": "log.info(2);\n", "c.js": "console.log(3);\n"})
    model = small_model("change", names="c.js", drafts=[replacing("console.log", "log.info")])
    report = await guide(tmp_path, "change all console.log calls to log.info", model)
    assert report.files_changed == ("c.js",)


async def test_a_line_without_the_word_is_not_swept_away_with_the_others(tmp_path):
    put(tmp_path, {"a.js": 'console.warn("low");\nrun();\nconsole.log(1);\n'})
    model = small_model("everywhere", drafts=["run();"], search_for="console.log")
    await guide(tmp_path, "strip out every console.log", model)
    assert files_in(tmp_path) == {"a.js": 'console.warn("low");\nrun();\n'}
