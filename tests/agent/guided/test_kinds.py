import pytest

from tests.support.guided import code, guide, put, small_model
from tests.support.provider import text_of

LIBRARY = {
    "lib/sums.py": "def add_up(xs):\n    print(xs)\n    return sum(xs)\n\n\n# Old.\ndef unused():\n    return 1\n",
    "lib/main.py": 'from lib.sums import add_up\n\nif add_up([1]):\n    print(\n        "print it"\n    )\n',
}


async def test_a_rename_needs_no_model(tmp_path):
    put(tmp_path, LIBRARY)
    model = small_model()
    report = await guide(tmp_path, "add_up is a poor name, call it total", model)
    assert report.files_changed == ("lib/main.py", "lib/sums.py") and not model.requests
    assert (tmp_path / "lib/main.py").read_text() == LIBRARY["lib/main.py"].replace("add_up", "total")


async def test_statements_are_removed_everywhere_and_no_block_is_left_empty(tmp_path):
    put(tmp_path, LIBRARY)
    await guide(tmp_path, "remove all print() calls", small_model())
    assert (tmp_path / "lib/sums.py").read_text() == LIBRARY["lib/sums.py"].replace("    print(xs)\n", "")
    assert (tmp_path / "lib/main.py").read_text().endswith("if add_up([1]):\n    pass\n")


async def test_a_statement_that_is_the_body_of_an_if_is_not_just_cut(tmp_path):
    text = "if (x)\n  console.log(x);\nrun();\n"
    put(tmp_path, {"a.js": text})
    report = await guide(tmp_path, "remove all console.log", small_model(code("console.log(x);")))
    assert (tmp_path / "a.js").read_text() == text and "a.js:2" in report.answer


async def test_a_spelled_out_replacement_leaves_strings_alone(tmp_path):
    put(tmp_path, LIBRARY)
    await guide(tmp_path, "replace `print` with logging.info everywhere", small_model())
    assert (tmp_path / "lib/sums.py").read_text().startswith("import logging\n")
    assert 'logging.info(\n        "print it"' in (tmp_path / "lib/main.py").read_text()


async def test_each_site_is_rewritten_and_the_rest_of_its_function_is_not(tmp_path):
    put(tmp_path, {"a.ts": "// any time\nfunction f(x: any) {\n  return x + 1;\n}\n", "b.ts": "let y: any = 2;\n"})
    model = small_model(code("function f(x: number) {\n  return x + 1;\n}"), code("let y: number = 2;"), search="any")
    await guide(tmp_path, "fix all any types", model)
    assert (tmp_path / "a.ts").read_text() == "// any time\nfunction f(x: number) {\n  return x + 1;\n}\n"
    assert (tmp_path / "b.ts").read_text() == "let y: number = 2;\n"


async def test_a_definition_is_removed_with_its_comment(tmp_path):
    put(tmp_path, LIBRARY)
    await guide(tmp_path, "delete the function unused from lib/sums.py", small_model())
    assert (tmp_path / "lib/sums.py").read_text() == "def add_up(xs):\n    print(xs)\n    return sum(xs)\n"


@pytest.mark.parametrize(("task", "gone"), [("delete the spare sum", True), ("remove the spare check", False)])
async def test_a_definition_may_be_called_after_its_module(tmp_path, task, gone):
    put(tmp_path, {"sums.py": "def spare():\n    return 1\n"})
    await guide(tmp_path, task, small_model(code("def spare():\n    return 2")))
    assert ("spare" not in (tmp_path / "sums.py").read_text()) == gone


@pytest.mark.parametrize(
    ("task", "gone"),
    [("Remove sums.py from .gitignore", False), ("delete sums.py from legacy", False), ("delete sums.py in lib", True)],
)
async def test_a_file_is_deleted_only_if_it_is_the_one_meant(tmp_path, task, gone):
    put(tmp_path, {**LIBRARY, ".gitignore": "old/sums.py\n"})
    await guide(tmp_path, task, small_model(code("")))
    assert (tmp_path / "lib/sums.py").exists() != gone


async def test_a_new_file_imports_what_it_uses(tmp_path):
    put(tmp_path, LIBRARY)
    await guide(
        tmp_path,
        "create lib/mean.py with a mean function",
        small_model(code("def mean(xs):\n    return add_up(xs) / len(xs)")),
    )
    assert (tmp_path / "lib/mean.py").read_text().startswith("from lib.sums import add_up\n\n\ndef mean")


async def test_a_question_sees_the_code_but_no_secret_and_changes_nothing(tmp_path):
    put(tmp_path, {**LIBRARY, ".env": "KEY=dummy-81\n"})
    model = small_model("I fixed it.")
    report = await guide(tmp_path, "what does add_up do with the KEY in .env?", model)
    assert "return sum(xs)" in text_of(model.requests[-1]) and "dummy-81" not in text_of(model.requests[-1])
    assert "No file was changed" in report.answer


async def test_a_task_in_another_language_is_worked_on_in_english(tmp_path):
    put(tmp_path, LIBRARY)
    await guide(tmp_path, "đổi tên hàm add_up thành total", small_model(english="rename add_up to total"))
    assert "def total" in (tmp_path / "lib/sums.py").read_text()


async def test_an_errand_runs_a_command_once_and_reports_from_its_result(tmp_path):
    model = small_model("It printed 42.", cmd="echo $((6 * 7))", step="run_command")
    report = await guide(tmp_path, "run something that multiplies 6 by 7", model)
    assert [run.exit_code for run in report.commands] == [0] and "42" in text_of(model.requests[-1])


async def test_small_talk_reads_no_code(tmp_path):
    put(tmp_path, LIBRARY)
    model = small_model("Hello.", kind="chat")
    assert (await guide(tmp_path, "hi", model)).answer == "Hello."
    assert "add_up" not in text_of(model.requests[-1])


async def test_a_rewritten_signature_still_opens_its_body(tmp_path):
    put(tmp_path, {"a.ts": "function f(x: any): number {\n  return x;\n}\n"})
    await guide(tmp_path, "fix all any types", small_model(code("function f(x: number): number;"), search="any"))
    assert (tmp_path / "a.ts").read_text() == "function f(x: number): number {\n  return x;\n}\n"


async def test_comments_follow_a_rename_unless_something_else_has_the_name(tmp_path):
    text = 'def add_up():\n    """é add_up() sums.\n\n    See add_up."""\n    return "add_up"  # é add_up, add_upper\n'
    renamed = 'def total():\n    """é total() sums.\n\n    See total."""\n    return "add_up"  # é total, add_upper\n'
    put(tmp_path, {"a/sums.py": text, "b/sums.py": f"{text}def f(add_up): ...\n"})
    for project in "ab":
        await guide(tmp_path / project, "rename add_up to total", small_model())
    assert (tmp_path / "a/sums.py").read_text() == renamed
    assert (tmp_path / "b/sums.py").read_text().count("total") == 1


@pytest.mark.parametrize("task", ["undo that", "No, revert the last change please.", "put it back"])
async def test_a_wish_to_undo_is_no_edit(tmp_path, task):
    put(tmp_path, LIBRARY)
    report = await guide(tmp_path, task, small_model(code("def add_up(xs):\n    return 0"), kind="change"))
    assert "/undo" in report.answer and not report.files_changed


@pytest.mark.parametrize(
    ("task", "edits"),
    [
        ("when the list is empty I want add_up() to return None", True),
        ("add_up should skip strings", True),
        ("I need to know what add_up should return", False),
        ("should add_up skip strings?", False),
    ],
)
async def test_a_wish_is_no_question(tmp_path, task, edits):
    put(tmp_path, LIBRARY)
    report = await guide(tmp_path, task, small_model(code("def add_up(xs):\n    return 0"), kind="question"))
    assert bool(report.files_changed) == edits


async def test_a_stray_key_after_an_edit_is_no_order(tmp_path):
    put(tmp_path, LIBRARY)
    first = await guide(tmp_path, "rename add_up to total", small_model())
    model = small_model(code("def total(xs):\n    return 0"), kind="change")
    assert not (await guide(tmp_path, "y", model, resume=first.session)).files_changed
    assert len(model.requests) == 1
