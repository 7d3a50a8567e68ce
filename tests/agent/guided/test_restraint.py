"""Questions, exceptions and conditions."""

import pytest

from coding_agent.agent.guided.understand import read_label
from tests.support.guided import files_in, guide, put, small_model
from tests.support.provider import text_of

LIMITS = {"limits.py": "LOGIN_LIMIT = 1\nSEARCH_LIMIT = 2\n", "main.py": "import limits\n\nprint(limits.LOGIN_LIMIT)\n"}
RAISED = "LOGIN_LIMIT = 5\nSEARCH_LIMIT = 5\n"


def read(text, *parts, do="change"):
    return read_label({"do": do, "parts": [dict([part.split(": ", 1)]) for part in parts]}, text)


@pytest.mark.parametrize("label", [{}, {"parts": "x"}, {"parts": [1, {"dance": "x"}]}, {"parts": [{"remove": "it"}]}])
def test_a_label_that_makes_no_sense_edits_nothing(label):
    assert not read_label(label, "remove it").edits


@pytest.mark.parametrize(
    ("text", "marked", "condition"),
    [
        ("if the port is 80, make it 8080", "if: the port is 80", ("the port is 80", False)),
        ("drop the shim unless the app imports it", "if: nothing imports it", ("the app imports it", True)),
        ("drop the shim unless the app imports it", "except: app imports it", ("the app imports it", True)),
        ("bump it, but only if the tests pass.", "if: tests pass", ("the tests pass", False)),
        ("return None if the name is empty", "if: the name is empty", ("", False)),
        ("the page shows 3 of the 4 pins", "if: the page shows 3", ("", False)),
        ("if you can, tidy it", "if: the pool size is below 8", ("", False)),
    ],
)
def test_a_condition_is_told_from_behaviour_and_from_invention(text, marked, condition):
    intent = read(text, "change: it", marked)
    assert (intent.condition, intent.negated) == condition


def test_what_is_forbidden_is_no_part_of_the_work():
    intent = read("fix the total and don't add tests", "fix: the total", "test: add tests", "docs: the readme")
    assert [part.kind for part in intent.parts] == ["fix"] and intent.protects("test_cart.py")


@pytest.mark.parametrize("label", [("question: limit", "change"), ("remove: LOGIN_LIMIT", "explain")])
async def test_a_question_never_edits_and_is_shown_the_uses(tmp_path, label):
    put(tmp_path, LIMITS)
    model = small_model(label[0], do=label[1], text="It would break main.py.")
    report = await guide(tmp_path, "what if I deleted LOGIN_LIMIT?", model)
    assert files_in(tmp_path) == LIMITS and report.answer == "It would break main.py."
    assert "and is used in main.py" in text_of(model.requests[-1])


def test_a_failing_test_is_no_order_to_write_one():
    assert not read("test_total fails, fix it", "test: test_total", "fix: it", do="fix").of("test")
    assert read("fix the total and add a regression test", "fix: total", "test: a test", do="fix").of("test")


@pytest.mark.parametrize("part", ["commit: commit", "run: run the migration", "remove: the migration"])
def test_a_plain_question_does_nothing_whatever_its_label(part):
    intent = read("should I run the migration and commit?", part, do="run")
    assert not intent.edits and not intent.of("run", "commit")


async def test_an_announcement_is_sent_back(tmp_path):
    model = small_model("question: review", do="review", text="I will review the code.")
    await guide(tmp_path, "review this", model)
    assert "the answer itself" in model.requests[-1].messages[-1].content


@pytest.mark.parametrize("marked", [["except: the search one"], []])
async def test_an_exception_holds_whatever_the_draft_does(tmp_path, marked):
    put(tmp_path, LIMITS)
    model = small_model("change: limits", *marked, names="limits.py", drafts=[RAISED])
    await guide(tmp_path, "set the limits to 5, except the search one", model)
    assert files_in(tmp_path)["limits.py"] == "LOGIN_LIMIT = 5\nSEARCH_LIMIT = 2\n"


@pytest.mark.parametrize(
    ("task", "verdict", "changes"),
    [
        ("if the limits are low, set them to 5", "true", True),
        ("if the limits are low, set them to 5", "false", False),
        ("set them to 5 unless the limits are low", "true", False),
        ("set them to 5 unless the limits are low", "false", True),
    ],
)
async def test_a_condition_is_checked_first(tmp_path, task, verdict, changes):
    put(tmp_path, LIMITS)
    model = small_model("if: the limits are low", "change: 5", names="limits.py", drafts=[RAISED], text=verdict)
    report = await guide(tmp_path, task, model)
    assert (files_in(tmp_path) != LIMITS, report.stop_reason) == (changes, "answered")


@pytest.mark.parametrize(
    ("text", "verb", "marked", "kinds"),
    [
        ("sum() in a.py drops the last row. Fix it.", "fix", ["fix: sum() in a.py", "change: drops a row"], ["fix"]),
        ("add a size field and sort by date", "add", ["add: a size field", "change: sort by date"], ["add", "change"]),
        ("document the ports in the readme", "add", ["feature: document the ports", "docs: readme"], ["docs", "docs"]),
        ("make Log a function and update its users", "make", ["change: Log", "docs: update users"], ["change"]),
        ("the loop is there twice, dedupe", "dedupe", ["remove: the duplicate loop"], ["refactor"]),
        ("pull out a trim helper", "split", ["refactor: a trim helper", "create: trim.py"], ["refactor"]),
        (
            "sort by date and drop unused imports",
            "sort",
            ["change: sort", "remove: unused imports"],
            ["change", "remove"],
        ),
        ("sort by date and update the callers", "sort", ["change: sort", "change: update the callers"], ["change"]),
        ("add get_user and delete_user", "add", ["add: get_user", "add: delete_user"], ["add", "add"]),
        ("add a document upload form", "add", ["add: document upload form"], ["add"]),
        ("simplify the parser tests", "simplify", ["refactor: simplify parser tests"], ["refactor"]),
    ],
)
def test_the_parts_are_those_that_the_user_wrote(text, verb, marked, kinds):
    assert [part.kind for part in read(text, *marked, do=verb).parts] == kinds


@pytest.mark.parametrize(
    ("text", "edits"),
    [
        ("list the modules", False),
        ("list the modules and explain them", False),
        ("list should sort the modules", True),
        ("list the modules and convert them to ESM", True),
    ],
)
def test_an_order_to_look_edits_nothing(text, edits):
    assert read(text, "feature: the modules", do="list").edits == edits


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("`make report` should list the totals", ["make report"]),
        ("`./sync.sh -n` should list the files", ["./sync.sh -n"]),
        ("tidy the Makefile, but don't run `make deploy`", []),
        ('change the greeting to "make a wish"', []),
        ("read the port from `./config.json`", []),
    ],
)
def test_only_a_command_that_is_offered_is_tried(text, commands):
    assert read(text, "change: it").commands == commands


def test_a_paraphrased_exception_still_protects():
    intent = read("remove the prints but keep the one in setup", "everywhere: print", "except: the print in setup")
    assert intent.protects("setup") and not intent.protects("print(x)")


async def test_a_request_to_test_something_changes_no_source(tmp_path):
    source = "def add(books, book):\n    return [*books, book]\n\n\ndef count(books):\n    return len(books)\n"
    put(tmp_path, {"shelf.py": source})
    model = small_model("add: a book twice", do="test", drafts=["def test_twice():\n    assert add([1], 1) == [1, 1]"])
    await guide(tmp_path, "what if a book comes twice? write a test for it", model)
    (tests,) = (text for name, text in files_in(tmp_path).items() if name != "shelf.py")
    assert files_in(tmp_path)["shelf.py"] == source and tests.count("def test") == 1


async def test_a_manifest_is_left_alone_when_the_request_is_about_code(tmp_path):
    put(tmp_path, {"page.js": "const size = 1;\n", "package.json": "{}\n"})
    model = small_model("add: a width", names="page.js package.json", drafts=["const width = 2;", '{"width": 2}'])
    await guide(tmp_path, "add a width", model)
    assert files_in(tmp_path)["package.json"] == "{}\n" and "width" in files_in(tmp_path)["page.js"]
