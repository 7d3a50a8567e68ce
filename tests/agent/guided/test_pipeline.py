"""Whole turns that change files."""

from itertools import pairwise

import pytest

from coding_agent.core.actions import Approval
from tests.support.agent import scripted_session
from tests.support.approver import ScriptedApprover
from tests.support.guided import files_in, guide, put, small_model
from tests.support.provider import text_of

NOTES = "def count(notes):\n    return len(notes)\n"
FIRST = "def first(notes):\n    return notes[0]\n"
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
README = "# Notes\n\n- `count` counts them.\n"
PROJECT = {"notes.py": NOTES, "cli.py": CLI, "test_notes.py": TESTS, "README.md": README}
RUNS = {"sandbox": "on", "check": None}


@pytest.fixture
def project(tmp_path):
    put(tmp_path, PROJECT)
    return tmp_path


async def test_a_feature_reaches_logic_program_tests_and_docs_as_one_approved_diff(project):
    entry = "- `first` prints the first.\n"
    model = small_model(
        *("feature: a first command", "test: a test", "docs: readme"),
        names="cli.py",
        drafts=[f"{NOTES}\n\n{FIRST}", CLI + BRANCH, NEW_TEST, README + entry],
    )
    approver, task = ScriptedApprover("once"), "add a first command, with a test, and put it in the readme"
    report = await guide(project, task, model, mode="ask", approver=approver, **RUNS)
    assert files_in(project) == {
        "notes.py": f"{NOTES}\n\n{FIRST}",
        "cli.py": CLI + BRANCH,
        "test_notes.py": f"{TESTS}\n\n{NEW_TEST}",
        "README.md": README + entry,
    }
    assert len(approver.questions) == 1 and report.stop_reason == "answered"
    assert report.check.detail == "It reaches `first`. Whether it covers `cli.py` is unknown."


async def test_a_passing_check_says_what_it_never_reached(project):
    model = small_model("add: first", names="notes.py", drafts=[FIRST])
    report = await guide(project, "add a first function", model, **RUNS)
    assert (report.check.outcome, report.check.detail) == ("passed", "It never reaches `first`.")


@pytest.mark.parametrize(
    "draft",
    [
        FIRST,
        f"{FIRST}\n\ndef last(notes):\n    return notes[-1]",
        f"{NOTES}\n\n{FIRST}\n\nprint(first([1]))",
        f"import os\n\n\ndef count(notes):\n    return 0\n\n\n{FIRST}\n\ndef test_first():\n    assert first([1])",
    ],
    ids=["in place of another", "an invention", "an example", "an unrelated change"],
)
async def test_only_what_was_asked_for_is_kept(project, draft):
    await guide(project, "add a first function", small_model("add: first", names="notes.py", drafts=[draft]))
    assert files_in(project) == PROJECT | {"notes.py": f"{NOTES}\n\n{FIRST}"}


async def test_a_new_command_may_not_take_the_place_of_an_old_one(project):
    drafts = [FIRST, CLI.replace("count", "first"), CLI + BRANCH]
    await guide(project, "add a first command", small_model("feature: first", names="notes.py", drafts=drafts))
    assert files_in(project)["cli.py"] == CLI + BRANCH


async def test_a_repeat_that_a_refactor_left_is_sent_back(tmp_path):
    old = 'def show(a, b):\n    print(f"{a:>10.3f} kg")\n    print(f"{b:>10.3f} kg")\n'
    half = old.replace('f"{a:>10.3f} kg"', "kilos(a)") + '\n\ndef kilos(n):\n    return f"{n:>10.3f} kg"\n'
    whole = half.replace('f"{b:>10.3f} kg"', "kilos(b)")
    put(tmp_path, {"show.py": old})
    await guide(tmp_path, "extract a kilos helper", small_model("refactor: kilos", drafts=[half, whole]))
    assert files_in(tmp_path) == {"show.py": whole}


async def test_a_migration_is_added_after_the_others_and_none_is_edited(tmp_path):
    old = {"migrations/01_pets.sql": "CREATE TABLE pets (id);\n", "migrations/02_vets.sql": "SELECT 1;\n"}
    put(tmp_path, old)
    model = small_model("add: an age", names="migrations/01_pets.sql", drafts=["ALTER TABLE pets ADD age;"])
    await guide(tmp_path, "pets need an age", model)
    assert files_in(tmp_path) == old | {"migrations/03_pets.sql": "ALTER TABLE pets ADD age;\n"}


async def test_the_plan_grows_to_the_callers_of_a_changed_signature(project):
    drafts = {
        "notes.py": "def count(notes, extra):\n    return len(notes) + extra\n",
        "cli.py": CLI.replace("(NOTES)", "(NOTES, 0)"),
        "test_notes.py": TESTS.replace("[1]", "[1], 0"),
    }
    model = small_model("change: count", names="notes.py", drafts=drafts.values())
    report = await guide(project, "count() needs a second argument, extra", model, **RUNS)
    assert files_in(project) == PROJECT | drafts and report.check.outcome == "passed"


@pytest.mark.parametrize(
    ("draft", "said"),
    [
        ("def count(notes):\n    pass", "lost its body"),
        ("def count(notes):\n    return size(notes)", "`size` is not defined"),
        ("def count(notes):\n    return len(notes) + 1", "The tests fail"),
        (f"{NOTES}\n\nLIMIT = count.limit", "AttributeError"),
    ],
)
async def test_an_unsound_patch_is_sent_back_and_never_applied(project, draft, said):
    model = small_model("refactor: count", names="notes.py", drafts=[draft])
    report = await guide(project, "tidy up count() and its limit", model, **RUNS)
    assert files_in(project) == PROJECT and report.stop_reason == "stuck"
    assert said in report.answer and any(said in text_of(request) for request in model.requests)


async def test_a_program_that_no_longer_starts_is_caught_though_the_tests_pass(project):
    broken = CLI.replace("    if sys", "    notes.load()\n    if sys")
    model = small_model("change: load", names="cli.py", drafts=[broken, CLI.replace('"b"', '"load"')])
    await guide(project, "the first note should be load", model, **RUNS)
    assert files_in(project)["cli.py"] == CLI.replace('"b"', '"load"')


async def test_a_new_test_that_keeps_failing_is_left_out_and_named(project):
    model = small_model(
        "add: first", "test: a test", names="notes.py", drafts=[FIRST, NEW_TEST.replace("== 3", "== 4")]
    )
    report = await guide(project, "add a first function and a test", model, **RUNS)
    assert files_in(project) == PROJECT | {"notes.py": f"{NOTES}\n\n{FIRST}"}
    assert "Left out" in report.answer and report.stop_reason == "stuck"


async def test_a_change_that_outdates_a_test_is_made_and_the_test_is_not_touched(project):
    model = small_model("change: count", names="notes.py", drafts=[NOTES.replace("len(notes)", "len(notes) + 1")])
    report = await guide(project, "count should be one higher", model, **RUNS)
    assert report.files_changed == ("notes.py",) and report.stop_reason == "checks_failed"


async def test_a_script_is_written_run_and_reported_and_its_data_is_only_read(tmp_path):
    put(tmp_path, {"laps.csv": "40\n2\n"})
    drafts = ["print(sum(map(int, open('laps.csv'))))"]
    model = small_model("create: laps.py", "run: run it", names="laps.csv laps.py", drafts=drafts)
    report = await guide(tmp_path, "write laps.py to add up laps.csv, and run it", model, **RUNS)
    assert "42" in report.answer and report.files_changed == ("laps.py",)


async def test_an_empty_folder_gets_the_files_that_the_model_names(tmp_path):
    model = small_model("create: a greeter", "docs: readme", names="hello.py", drafts=["print('hi')", "Run it."])
    await guide(tmp_path, "make a greeter, with a readme", model)
    assert files_in(tmp_path) == {"hello.py": "print('hi')\n", "README.md": "Run it.\n"}


async def test_a_manifest_keeps_its_line_endings_and_what_the_draft_skipped(tmp_path):
    put(tmp_path, {"app.toml": b'name = "a"\r\nversion = "1"\r\nlicence = "MIT"\r\n'})
    model = small_model("change: version", names="app.toml", drafts=['name = "a"\nversion = "2"'])
    await guide(tmp_path, "bump the version", model)
    assert (tmp_path / "app.toml").read_bytes() == b'name = "a"\r\nversion = "2"\r\nlicence = "MIT"\r\n'


async def test_an_addition_to_prose_overwrites_nothing(project):
    model = small_model("docs: a usage section", drafts=["# Notes\n\n## Usage\nRun it."])
    await guide(project, "add a usage section to the readme", model)
    assert files_in(project)["README.md"] == f"{README}## Usage\nRun it.\n"


async def test_a_large_file_has_one_function_rewritten_and_its_comments_kept(tmp_path):
    text = "".join(f"def step_{n}(value):\n    # Why {n}.\n    return value + {n}\n\n\n" for n in range(90))
    put(tmp_path, {"steps.py": text})
    model = small_model("change: step_7", names="steps.py", drafts=["def step_7(value):\n    return value * 7"])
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
@pytest.mark.parametrize("size", [2, 70])
async def test_a_method_joins_its_class_in_any_language(tmp_path, path, head, method, foot, size):
    def box(*names):
        return f"{head}\n" + "\n\n".join(map(method.format, names)) + f"\n{foot}"

    old = [f"side{number}" for number in range(size)]
    put(tmp_path, {path: box(*old)})
    await guide(tmp_path, "Box needs a volume method", small_model("add: volume", names=path, drafts=[box("volume")]))
    assert files_in(tmp_path) == {path: box(*old, "volume")}


@pytest.mark.parametrize(
    ("files", "draft", "path", "opening"),
    [
        (
            {"sum.go": "package sum\n\nfunc Add() {\n}\n"},
            "func TestAdd(t *testing.T) {\n\tAdd()\n}",
            "sum_test.go",
            "package sum",
        ),
        ({"lib/sum.rb": "def add\nend\n"}, "  def test_add\n    add\n  end", "test/sum_test.rb", '"../lib/sum"'),
        (
            {"src/sum.rs": "fn add() {\n}\n"},
            "    #[test]\n    fn adds() {\n        add();\n    }",
            "src/sum.rs",
            "mod tests {",
        ),
        (
            {"sum.js": "function add() {\n}\n"},
            'test("a", () => {\n  add();\n});',
            "sum.test.js",
            '{ add } = require("./sum")',
        ),
        (
            {"sum.py": "def add():\n    return 1\n"},
            "def test_add():\n    assert add()",
            "test_sum.py",
            "from sum import add",
        ),
    ],
)
async def test_a_first_test_goes_where_its_language_keeps_them(tmp_path, files, draft, path, opening):
    put(tmp_path, files)
    await guide(tmp_path, "write a test", small_model("test: a test", drafts=[draft]))
    assert draft in files_in(tmp_path)[path] and opening in files_in(tmp_path)[path]


async def test_a_reported_bug_is_fixed_although_the_tests_pass(project):
    fixed = NOTES.replace("len(notes)", "len(set(notes))")
    await guide(
        project, "count counts duplicates", small_model("fix: duplicates", names="count", drafts=[fixed]), **RUNS
    )
    assert files_in(project)["notes.py"] == fixed


async def test_a_failing_test_chooses_among_the_attempts(project):
    put(project, {"notes.py": NOTES.replace("len(notes)", "len(notes) - 1")})
    model = small_model("fix: the tests", names="count", drafts=[NOTES.replace("len(notes)", "7"), NOTES])
    report = await guide(project, "the tests fail", model, **RUNS)
    assert files_in(project) == PROJECT and report.check.outcome == "passed"


CAPPED = "def count(notes):\n    return min(len(notes), MOST)\n"


@pytest.mark.parametrize("head", ["MOST = 9\n\n\n", "from limits import MOST\n\n\n"], ids=["here", "imported"])
async def test_a_fix_that_keeps_the_feature_wins_over_one_that_cuts_it_out(project, head):
    put(project, {"notes.py": head + CAPPED.replace("min", "max"), "limits.py": "MOST = 9\n" * ("limits" in head)})
    model = small_model("fix: the tests", names="count", drafts=[NOTES, CAPPED])
    report = await guide(project, "the tests fail", model, **RUNS)
    assert files_in(project)["notes.py"] == head + CAPPED and "MOST" not in report.answer


@pytest.mark.parametrize(("task", "is_told"), [("the tests fail", True), ("the tests fail because of MOST", False)])
async def test_a_fix_that_cuts_a_feature_out_says_so_unless_the_task_named_it(project, task, is_told):
    put(project, {"notes.py": "MOST = 9\n\n\n" + CAPPED.replace("min", "max")})
    report = await guide(project, task, small_model("fix: the tests", names="count", drafts=[NOTES] * 6), **RUNS)
    assert files_in(project)["notes.py"].endswith(NOTES) and report.check.outcome == "passed"
    assert ("Nothing uses `MOST` any more" in report.answer) == is_told


async def test_plan_mode_shows_the_diff_and_changes_nothing(project):
    model = small_model("add: first", names="notes.py", drafts=[FIRST])
    report = await guide(project, "add a first function", model, mode="plan", **RUNS)
    assert "+def first" in report.answer and files_in(project) == PROJECT and not report.commands


@pytest.mark.parametrize("background", ["", ". Some background follows." * 40], ids=["short", "long"])
async def test_a_reason_for_refusing_reaches_the_next_attempt(project, background):
    model = small_model("add: first", names="notes.py", drafts=[FIRST, FIRST.replace("[0]", "[:1]")])
    approver = ScriptedApprover(Approval("no", "give a list"), "once")
    await guide(project, f"add a first function{background}", model, mode="ask", approver=approver)
    assert "give a list" in model.requests[-1].messages[-1].content and "[:1]" in files_in(project)["notes.py"]


async def test_a_plan_is_carried_out_once_it_is_agreed_even_after_resuming(project):
    first = await guide(project, "I want a first function. how?", small_model("add: first function", do="plan"))
    assert files_in(project) == PROJECT
    model = small_model("agree: go", names="notes.py", drafts=[FIRST])
    async with scripted_session(project, model, resume=first.session, tool_calls="guided") as session:
        await session.run("go ahead")
    assert FIRST in files_in(project)["notes.py"] and "first function" in model.requests[-1].messages[-1].content


async def test_each_request_of_a_change_extends_the_one_before(project):
    model = small_model("feature: first", names="notes.py cli.py", drafts=[FIRST, CLI + BRANCH])
    await guide(project, "add a first command", model)
    sent = [request.messages for request in model.requests[1:]]
    assert len(sent) == 3 and all(later[: len(early)] == early for early, later in pairwise(sent))


async def test_a_draft_with_one_miscopied_line_is_saved(tmp_path):
    old = "def pair(a):\n    return dict(first=a, second=a)\n"
    put(tmp_path, {"pairs.py": old})
    hinted = old.replace("(a):", "(a: int):")
    await guide(tmp_path, "add hints to pair", small_model("add: hints", drafts=[hinted.replace("first=", "first: ")]))
    assert files_in(tmp_path) == {"pairs.py": hinted}


async def test_a_list_gets_only_its_new_lines(tmp_path):
    put(tmp_path, {".gitignore": "dist\n", "a.py": ""})
    model = small_model("add: logs", names=".gitignore", drafts=["dist\nlogs\nlogs"])
    await guide(tmp_path, "put logs in the gitignore", model)
    assert files_in(tmp_path)[".gitignore"] == "dist\nlogs\n"


async def test_a_file_that_is_asked_for_is_made_though_the_label_missed_it(tmp_path):
    put(tmp_path, {"a.py": "PORT = 1\n"})
    model = small_model("change: the port", names="a.py", drafts=["PORT = 2", "PORT=2"])
    await guide(tmp_path, "set the port to 2 and add an app.conf", model)
    assert files_in(tmp_path) == {"a.py": "PORT = 2\n", "app.conf": "PORT=2\n"}


async def test_all_but_one_are_removed_and_the_rest_of_the_file_stays(tmp_path):
    put(tmp_path, {"a.py": "GET_LIMIT = 1\nPUT_LIMIT = 2\nPOST_LIMIT = 3\nPORT = 4\n"})
    model = small_model("everywhere: limit settings", "except: GET_LIMIT", do="remove", drafts=["GET_LIMIT = 1"])
    await guide(tmp_path, "remove the limit settings apart from GET_LIMIT", model)
    assert files_in(tmp_path) == {"a.py": "GET_LIMIT = 1\nPORT = 4\n"}


@pytest.mark.parametrize(
    ("said", "made"), [("pytest tests of notes.py", "test_notes.py"), ("first with tests", "notes.py")]
)
async def test_a_part_is_a_test_only_if_that_is_all_that_it_asks_for(project, said, made):
    model = small_model(f"add: {said}", names="notes.py", drafts=[NEW_TEST if "test_" in made else FIRST])
    await guide(project, f"add {said}", model)
    assert [name for name, text in files_in(project).items() if text != PROJECT[name]] == [made]
