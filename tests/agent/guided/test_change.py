"""Whole turns that change files."""

import pytest

from coding_agent.core.actions import Approval
from tests.support.agent import scripted_session
from tests.support.approver import ScriptedApprover
from tests.support.guided import drafts_asked_of, files_in, guide, put, replacing, small_model
from tests.support.provider import text_of

NOTES = "def count(notes):\n    return len(notes)\n"
FIRST = "def first(notes):\n    return notes[0]\n"
BOTH = f"{NOTES}\n\n{FIRST}"
CLI = """\
import sys

import notes

NOTES = ["b", "a"]

if __name__ == "__main__":
    if sys.argv[1:] == ["count"]:
        print(notes.count(NOTES))
"""
BRANCH = '    elif sys.argv[1:] == ["first"]:\n        print(notes.first(NOTES))\n'
TESTS = "import notes\n\n\ndef test_count():\n    assert notes.count([1]) == 1\n"
NEW_TEST = "def test_first():\n    assert notes.first([3]) == 3\n"
README = "# Notes\n\n`python3 cli.py count` counts them.\n"
PROJECT = {"notes.py": NOTES, "cli.py": CLI, "test_notes.py": TESTS, "README.md": README}
RUNS = {"sandbox": "on", "check": None}


@pytest.fixture
def project(tmp_path):
    put(tmp_path, PROJECT)
    return tmp_path


async def test_a_small_file_is_shown_whole_and_the_reply_is_kept_whole(tmp_path):
    put(tmp_path, {"notes.py": f"# Counting.\r\n{NOTES}".replace(":\n", ":\r\n").replace(")\n", ")\r\n")})
    model = small_model("change", drafts=["# Counting once.\ndef count(notes):\n    return len(set(notes))"])
    await guide(tmp_path, "count each once", model)
    assert f"# Counting.\n{NOTES}" in drafts_asked_of(model)[0]
    assert files_in(tmp_path) == {"notes.py": "# Counting once.\r\ndef count(notes):\r\n    return len(set(notes))\r\n"}


async def test_a_feature_reaches_logic_program_tests_and_docs_as_one_approved_diff(project):
    drafts = {"notes.py": BOTH, "cli.py": CLI + BRANCH, "test_notes.py": f"{TESTS}\n\n{NEW_TEST}"}
    drafts["README.md"] = f"{README}`first` prints the first.\n"
    model = small_model("cli unittest docs", names="notes.py", drafts=drafts.values(), arguments=" first")
    approver, task = ScriptedApprover("once", choices=[0]), "add a first command, with a test, and put it in the readme"
    report = await guide(project, task, model, mode="ask", approver=approver, **RUNS)
    assert files_in(project) == drafts and report.stop_reason == "answered"
    evidence = "See whether this is right. `python3 cli.py first` now prints: b"
    assert (report.confidence.level, report.confidence.evidence) == ("unsure", evidence)


async def test_a_reply_with_only_the_new_function_adds_it(project):
    await guide(project, "add a first function", small_model("add", names="notes.py", drafts=[FIRST]))
    assert files_in(project) == PROJECT | {"notes.py": BOTH}


async def test_the_plan_grows_to_the_callers_of_a_changed_signature(project):
    drafts = {
        "notes.py": "def count(notes, extra):\n    return len(notes) + extra\n",
        "cli.py": CLI.replace("(NOTES)", "(NOTES, 0)"),
        "test_notes.py": TESTS.replace("[1]", "[1], 0"),
    }
    model = small_model("change", drafts=[*drafts.values()])
    report = await guide(project, "count() needs a second argument", model, **RUNS)
    assert files_in(project) == PROJECT | drafts and report.check.outcome == "passed"


@pytest.mark.parametrize(
    ("label", "task", "path", "draft", "said"),
    [
        ("refactor", "tidy count()", "notes.py", "def count(notes):\n    pass", "lost its body"),
        ("refactor", "tidy count()", "notes.py", "def count(notes):\n    return size(notes)", "`size` is not defined"),
        ("refactor", "tidy count()", "notes.py", NOTES.replace("len(notes)", "len(notes) + 1"), "must still print: 2"),
        ("change", "tidy count()", "notes.py", f"{NOTES}\n\nLIMIT = count.limit", "AttributeError"),
        ("add", "add a `head` function", "notes.py", BOTH, "asks for `head`"),
        ("cli", "add --loud", "cli.py", CLI + "# Done.\n", "asks for `--loud`"),
        ("change", "greet the user in cli.py", "cli.py", 'NOTES = []\nprint("Hi")', "still run as a program"),
        ("add", "greet the user", "cli.py", CLI.replace("notes.count(NOTES)", '"Hi"'), "must still print: 2"),
    ],
)
async def test_a_patch_that_is_known_to_be_bad_is_never_applied(project, label, task, path, draft, said):
    def only_there(request):
        shown = request.messages[-1].content.rpartition(":\n```python\n")
        return draft if shown[0].endswith(path) else shown[2].partition("```")[0]

    report = await guide(project, task, small_model(label, names=path, drafts=[only_there]), **RUNS)
    assert files_in(project) == PROJECT and (report.stop_reason, report.confidence) == ("stuck", None)
    assert said in report.answer


async def test_a_crash_is_repaired_in_the_draft(project):
    broken = NOTES.replace("len(notes)", "size(set(notes))")
    model = small_model("change", drafts=[broken, broken.replace("size", "len")])
    await guide(project, "count() each once", model)
    assert broken in drafts_asked_of(model)[1] and "len(set(notes))" in files_in(project)["notes.py"]


async def test_a_change_that_outdates_a_test_is_made_and_the_test_is_not_touched(project):
    model = small_model("change", drafts=[NOTES.replace("len(notes)", "len(notes) + 1")])
    report = await guide(project, "count() should be one higher", model, **RUNS)
    assert report.files_changed == ("notes.py",) and report.stop_reason == "checks_failed"


async def test_a_failing_test_chooses_among_the_attempts(project):
    put(project, {"notes.py": NOTES.replace("len(notes)", "len(notes) - 1")})
    model = small_model("fix", names="notes.py", drafts=[NOTES.replace("len(notes)", "7"), NOTES])
    report = await guide(project, "the tests fail", model, **RUNS)
    assert files_in(project) == PROJECT and (report.check.outcome, report.confidence.level) == ("passed", "tested")
    assert "return 7" not in drafts_asked_of(model)[1]


async def test_a_fix_that_leaves_its_test_failing_is_not_applied(project):
    put(project, {"notes.py": NOTES.replace("len(notes)", "0")})
    before = files_in(project)
    model = small_model("fix", drafts=[NOTES.replace("len(notes)", "7")])
    report = await guide(project, "count() is wrong", model, **RUNS)
    assert files_in(project) == before and report.stop_reason == "stuck"


ONCE = NOTES.replace("len(notes)", "len(set(notes))")


@pytest.mark.parametrize("copy", [NOTES, f"# Counts each once.\n{NOTES}"], ids=["the same", "with a comment"])
async def test_a_function_that_comes_back_unchanged_is_written_without_sight_of_it(tmp_path, copy):
    put(tmp_path, {"notes.py": NOTES})
    model = small_model("fix", drafts=[copy, ONCE])
    await guide(tmp_path, "count each once", model)
    assert files_in(tmp_path) == {"notes.py": ONCE} and "len(notes)" not in text_of(model.requests[2])


async def test_a_comment_that_was_asked_for_is_a_change(tmp_path):
    put(tmp_path, {"notes.py": NOTES})
    await guide(tmp_path, "it needs a comment", small_model("change", drafts=[f"# Counts.\n{NOTES}"]))
    assert files_in(tmp_path) == {"notes.py": f"# Counts.\n{NOTES}"}


async def test_a_refactor_that_the_tests_reach_is_tested(project):
    model = small_model("refactor", drafts=["def count(notes):\n    return sum(1 for _ in notes)"])
    assert (await guide(project, "rewrite count()", model, **RUNS)).confidence.level == "tested"


async def test_a_refactor_with_something_still_open_is_not_tested(project):
    model = small_model("refactor", drafts=["def count(notes):\n    return sum(1 for _ in notes)"])
    report = await guide(project, "rewrite count() around a one_each helper", model, **RUNS)
    assert "one_each" in report.answer and report.confidence.level == "unsure"


async def test_the_user_picks_when_the_model_and_the_search_disagree(tmp_path):
    put(tmp_path, {"prices.py": "discount_rate = 1\n", "other.py": "rate = 1\n"})
    approver = ScriptedApprover(choices=[1])
    model = small_model("change", names="other.py", drafts=["discount_rate = 2"])
    report = await guide(tmp_path, "double the discount rate", model, approver=approver)
    assert report.files_changed == ("prices.py",)


async def test_the_user_is_asked_when_the_model_passes_over_the_file_that_they_named(tmp_path):
    put(tmp_path, {"prices.py": "discount_rate = 1\n", "utils.py": "size = 1\n"})
    model = small_model("add", names="prices.py", drafts=["size = 1\ndiscount = 2"])
    report = await guide(tmp_path, "add a discount to utils.py", model, approver=ScriptedApprover(choices=[1]))
    assert report.files_changed == ("utils.py",)


async def test_the_user_is_not_asked_only_because_another_file_changed_last(tmp_path):
    put(tmp_path, {"prices.py": "discount_rate = 1\n", "other.py": "size = 1\n"})
    first = await guide(tmp_path, "double it in other.py", small_model("change", drafts=["size = 2"]))
    model = small_model("change", names="prices.py", drafts=[replacing("1", "2")])
    approver = ScriptedApprover(choices=[1])
    report = await guide(tmp_path, "double the discount rate", model, approver=approver, resume=first.session)
    assert report.files_changed == ("prices.py",)


@pytest.mark.parametrize(("choice", "changed"), [(0, ()), (None, ("prices.py",))], ids=["picked", "no pick"])
async def test_no_other_file_takes_the_place_of_the_users_pick(tmp_path, choice, changed):
    put(tmp_path, {"prices.py": "discount_rate = 1\n", "other.py": "rate = 1\n"})
    model = small_model("change", names="other.py", drafts=[replacing("discount_rate = 1", "discount_rate = 2")])
    report = await guide(tmp_path, "double the discount rate", model, approver=ScriptedApprover(choices=[choice]))
    assert report.files_changed == changed


@pytest.mark.parametrize("label", ["change", "create"])
async def test_no_twin_of_a_file_is_made(tmp_path, label):
    put(tmp_path, {"public/index.html": "<p>Hi</p>\n", "app.js": "run();\n"})
    model = small_model(label, names="src/index.html", drafts=["<p>Hi</p>\n<footer>Bye</footer>"])
    assert (await guide(tmp_path, "the page needs a footer", model)).files_changed == ("public/index.html",)


async def test_a_script_is_written_run_and_reported_and_its_data_is_only_read(tmp_path):
    put(tmp_path, {"laps.csv": "40\n2\n"})
    model = small_model(
        "create run", drafts=["print(sum(map(int, open('laps.csv'))))"], arguments="python3 laps.py", I="run a command"
    )
    report = await guide(tmp_path, "write laps.py to add up laps.csv, and run it", model, **RUNS)
    assert "42" in report.answer and report.files_changed == ("laps.py",)


async def test_an_empty_folder_gets_the_files_that_the_model_names(tmp_path):
    model = small_model("create docs", names="hello.py", drafts=["print('hi')", "Run it."])
    await guide(tmp_path, "make a greeter, plus a readme", model)
    assert files_in(tmp_path) == {"hello.py": "print('hi')\n", "README.md": "Run it.\n"}


async def test_a_large_file_has_one_function_rewritten(tmp_path):
    text = "".join(f"def step_{n}(value):\n    # Why {n}.\n    return value + {n}\n\n\n" for n in range(90))
    put(tmp_path, {"steps.py": text})
    model = small_model("change", drafts=["def step_7(value):\n    # Why 7.\n    return value * 7"])
    await guide(tmp_path, "step_7 should multiply", model)
    assert files_in(tmp_path)["steps.py"] == text.replace("value + 7\n", "value * 7\n")
    assert "step_50(value)" not in text_of(model.requests[-1])


@pytest.mark.parametrize(
    ("path", "head", "method", "foot"),
    [
        ("a.py", "class Box:", "    def {0}(self):\n        return 1", ""),
        ("a.ts", "export class Box {", "  {0}(): number {{\n    return 1;\n  }}", "}\n"),
        ("Box.java", "public class Box {", "    int {0}() {{\n        return 1;\n    }}", "}\n"),
        ("Box.cs", "public class Box {", "    int {0}() {{\n        return 1;\n    }}", "}\n"),
        ("a.rb", "class Box", "  def {0}\n    1\n  end", "end\n"),
        ("a.php", "<?php\nclass Box {", "    function {0}() {{\n        return 1;\n    }}", "}\n"),
        ("a.rs", "impl Box {", "    fn {0}(&self) -> u8 {{\n        1\n    }}", "}\n"),
    ],
)
@pytest.mark.parametrize("size", [2, 150])
async def test_a_method_joins_its_class_in_any_language(tmp_path, path, head, method, foot, size):
    def box(*names):
        return f"{head}\n" + "\n\n".join(map(method.format, names)) + f"\n{foot}"

    old = [f"side{number}" for number in range(size)]
    put(tmp_path, {path: box(*old)})
    await guide(tmp_path, "Box needs a volume method", small_model("add", names=path, drafts=[box("volume")]))
    assert files_in(tmp_path)[path] in {box(*old[:place], "volume", *old[place:]) for place in range(1, size + 1)}


async def test_a_change_everywhere_drafts_each_file_that_has_the_word(tmp_path):
    put(tmp_path, {"a.js": "var a = 1;\nvar b = 2;\n", "b.js": "var c = 3;\n", "c.js": "// var\nlet d;\n"})
    drafts = ["let a = 1;\nvar b = 2;", "let c = 3;", "let a = 1;\nlet b = 2;"]
    await guide(tmp_path, "modernise every var", small_model("everywhere", drafts=drafts))
    assert files_in(tmp_path) == {
        "a.js": "let a = 1;\nlet b = 2;\n",
        "b.js": "let c = 3;\n",
        "c.js": "// var\nlet d;\n",
    }


async def test_plan_mode_shows_the_diff_and_changes_nothing(project):
    model = small_model("add", names="notes.py", drafts=[BOTH])
    report = await guide(project, "add a first function", model, mode="plan", **RUNS)
    assert "+def first" in report.answer and files_in(project) == PROJECT and not report.commands


async def test_a_reason_for_refusing_reaches_the_next_attempt(tmp_path):
    put(tmp_path, {"notes.py": NOTES})
    model = small_model(
        "add detail", drafts=[lambda request: BOTH.replace("[0]", "[:1]") if "a list" in text_of(request) else BOTH]
    )
    approver = ScriptedApprover(Approval("no", "give a list"), "once")
    await guide(tmp_path, "add a first function", model, mode="ask", approver=approver)
    assert "give a list" in drafts_asked_of(model)[-1] and "[:1]" in files_in(tmp_path)["notes.py"]


async def test_a_message_typed_during_the_turn_steers_it(tmp_path):
    def draft(request):
        if "call it head" in text_of(request):
            return BOTH.replace("first", "head")
        session.steer("call it head")
        return BOTH

    put(tmp_path, {"notes.py": NOTES})
    async with scripted_session(tmp_path, small_model("add detail", drafts=[draft]), tool_calls="guided") as session:
        await session.run("add a first function")
    assert files_in(tmp_path)["notes.py"] == BOTH.replace("first", "head")


async def test_a_plan_is_carried_out_once_it_is_agreed_even_after_resuming(project):
    first = await guide(project, "I want a first function. plan only", small_model("add readonly"))
    assert files_in(project) == PROJECT
    labels = {"I want a first function. plan only": "add readonly", "go ahead": "agree"}
    model = small_model(labels, names="notes.py", drafts=[BOTH])
    async with scripted_session(project, model, resume=first.session, tool_calls="guided") as session:
        await session.run("go ahead")
    assert files_in(project)["notes.py"] == BOTH and "first function" in drafts_asked_of(model)[0]


async def test_a_subfolders_instructions_reach_its_drafts(tmp_path):
    put(tmp_path, {"lib/notes.py": NOTES, "lib/AGENTS.md": "Prefer sets.\n"})
    model = small_model("change", drafts=[ONCE])
    await guide(tmp_path, "count() each once", model)
    assert "Prefer sets." in drafts_asked_of(model)[0]


async def test_a_new_migration_edits_no_old_one(tmp_path):
    old = {"migrations/01_pets.sql": "CREATE TABLE pets (id);\n", "migrations/02_vets.sql": "SELECT 1;\n"}
    put(tmp_path, old)
    names = "migrations/01_pets.sql migrations/03_age.sql"
    await guide(tmp_path, "pets need an age", small_model("create", names=names, drafts=["ALTER TABLE pets ADD age;"]))
    assert files_in(tmp_path) == old | {"migrations/03_age.sql": "ALTER TABLE pets ADD age;\n"}


@pytest.mark.parametrize(
    ("task", "drafted", "name"),
    [
        ("count each once", "count_once", "count"),
        ("give the tally of distinct ones", "tally", "count"),
        ("make it count_once", "count_once", "count_once"),
        ("turn it into `tally` of distinct ones", "tally", "tally"),
    ],
)
async def test_a_changed_function_keeps_its_name_unless_the_request_gives_another(tmp_path, task, drafted, name):
    put(tmp_path, {"notes.py": NOTES})
    await guide(tmp_path, task, small_model("change", drafts=[ONCE.replace("count", drafted)]))
    assert files_in(tmp_path) == {"notes.py": ONCE.replace("count", name)}


async def test_a_documented_function_is_written_anew_when_the_model_keeps_copying_its_bug(project):
    head = 'def count(notes):\n    """How many there are."""\n'
    put(project, {"notes.py": f"{head}    return len(notes) - 1\n"})
    (project / "cli.py").unlink()
    model = small_model("fix", drafts=[f"{head}    return len(notes) - 1", f"{head}    return len(notes)"])
    report = await guide(project, "count() is wrong", model, **RUNS)
    assert report.confidence.level == "tested" and "- 1" not in text_of(model.requests[-1]) + model.requests[-1].prefill


@pytest.mark.parametrize("draft", ["", FIRST], ids=["blank", "another function too"])
async def test_a_request_to_delete_one_thing_loses_no_other(tmp_path, draft):
    put(tmp_path, {"notes.py": f"import os\n\n\n{BOTH}"})
    report = await guide(tmp_path, "remove the unused import", small_model("delete", drafts=[draft]))
    assert not report.files_changed


async def test_a_helper_may_be_inlined(tmp_path):
    put(tmp_path, {"notes.py": "def size(notes):\n    return len(notes)\n\n\n" + NOTES.replace("len", "size")})
    await guide(tmp_path, "inline the helper", small_model("refactor", drafts=[NOTES]))
    assert files_in(tmp_path) == {"notes.py": NOTES}


async def test_a_named_file_is_drafted_even_if_it_is_empty(tmp_path):
    put(tmp_path, {"notes.py": NOTES, "utils.py": ""})
    model = small_model("add", names="utils.py", drafts=[FIRST])
    assert (await guide(tmp_path, "add a first function to utils.py", model)).files_changed == ("utils.py",)


async def test_each_named_function_of_a_large_file_is_drafted(tmp_path):
    text = "".join(f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(90))
    put(tmp_path, {"steps.py": text})
    drafts = [f"def step_{n}(value):\n    return value" for n in (70, 3)]
    await guide(tmp_path, "make `step_3`/`step_70` return value", small_model("change", drafts=drafts))
    assert files_in(tmp_path)["steps.py"] == text.replace(" + 3\n", "\n").replace(" + 70\n", "\n")


async def test_a_rename_by_code_goes_on_to_the_test_that_was_asked_for(project):
    tests = f"{TESTS.replace('.count', '.size')}\n\ndef test_empty():\n    assert notes.size([]) == 0\n"
    model = small_model("rename unittest", old_name="count", new_name="size", drafts=[tests])
    await guide(project, "rename count to size and test it", model)
    assert files_in(project)["test_notes.py"] == tests and "def size" in files_in(project)["notes.py"]


async def test_a_new_class_does_not_split_a_project_of_one_file(tmp_path):
    put(tmp_path, {"notes.py": NOTES})
    model = small_model("create", names="Book.py", drafts=[f"{NOTES}\n\nclass Book:\n    size = 1"])
    assert (await guide(tmp_path, "create a class Book", model)).files_changed == ("notes.py",)


async def test_a_new_file_that_the_model_only_describes_is_asked_for_by_path(project):
    model = small_model("create", parts=["/.github/workflows/tests.yml"], drafts=["on: push"])
    assert (await guide(project, "set up CI", model)).files_changed == (".github/workflows/tests.yml",)


async def test_a_text_is_not_replaced_by_its_new_lines_alone(tmp_path):
    old = "body {\n  margin: 0;\n}\nnav {\n  color: red;\n}\n"
    put(tmp_path, {"page.css": old})
    report = await guide(tmp_path, "add a footer rule", small_model("add", drafts=["footer {\n  color: grey;\n}"]))
    assert files_in(tmp_path) == {"page.css": old} and "lines are gone" in report.answer


@pytest.mark.parametrize(
    ("task", "is_kept"),
    [
        ("explain the usage in README.md", True),
        ("document how to remove a note in README.md", True),
        ("shorten README.md", False),
        ("can you remove the text of README.md", False),
    ],
)
async def test_a_document_loses_most_of_its_text_only_on_request(tmp_path, task, is_kept):
    old = "# Notes\n\nIt keeps your notes.\nThey are plain text.\nNothing leaves the machine.\n"
    put(tmp_path, {"README.md": old})
    await guide(tmp_path, task, small_model("docs", drafts=["## Usage"], expects="edit document"))
    assert files_in(tmp_path) == {"README.md": old if is_kept else "## Usage\n"}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (
            "main.js",
            "function main() {\n  run();\n}\n\nmain();\n",
            "async function main() {\n  await run();\n}\n\nmain();\n",
        ),
        (
            "main.py",
            "import asyncio\n\n\ndef main():\n    print(1)\n\n\nmain()\n",
            "import asyncio\n\n\nasync def main():\n    print(1)\n\n\nasyncio.run(main())\n",
        ),
    ],
)
async def test_a_main_function_may_become_async(tmp_path, path, old, new):
    put(tmp_path, {path: old})
    await guide(tmp_path, "make main async", small_model("change", drafts=[new]))
    assert files_in(tmp_path) == {path: new}


@pytest.mark.parametrize(
    ("base", "addition", "is_applied"),
    [
        ("", "\n\ndef missed_total():\n    return 3\n", False),
        ("", "\n    def missed_total(self):\n        return 3\n", False),
        ("(dict)", "\n    def missed_total(self):\n        return 3\n", True),
    ],
)
async def test_a_fix_that_only_adds_what_nothing_can_call_is_not_applied(tmp_path, base, addition, is_applied):
    old = f"class Book{base}:\n    def size(self):\n        return 2\n"
    put(tmp_path, {"book.py": old, "cli.py": "import book\n\nprint(book.Book().size())\n"})
    await guide(tmp_path, "the total in book.py is wrong", small_model("fix", drafts=[old + addition]))
    assert files_in(tmp_path)["book.py"] == (old + addition if is_applied else old)


@pytest.mark.parametrize(("test", "is_applied"), [("false", False), ('process.argv.includes("--all")', True)])
async def test_a_plain_word_does_not_pass_for_the_flag_that_was_asked_for(tmp_path, test, is_applied):
    put(tmp_path, {"lists.js": "function out(hires) {\n  return hires;\n}\n", "dates.js": "const all = 1;\n"})
    draft = f"function out(hires) {{\n  const all = {test};\n  return all ? hires : hires.slice(1);\n}}"
    report = await guide(
        tmp_path, "in lists.js, out() should heed --all", small_model("change change", "lists.js", [draft])
    )
    assert bool(report.files_changed) == is_applied
