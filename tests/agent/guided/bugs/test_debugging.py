"""A bug that is reported only by what a command prints."""

import re
import shutil
import sys
from decimal import Decimal

import pytest

from coding_agent.agent.guided.bugs.values import values_in
from coding_agent.agent.guided.understand.clauses import split_clauses
from tests.support.guided import files_in, guide, put, replacing, small_model
from tests.support.provider import ScriptedProvider, says

FARES = """ADULT = 14


def fare(adults):
    return ADULT * adults


def refund(paid):
    return paid / 2
"""
PARTY = """def adults(ages):
    count = len([age for age in ages if age > 20])
    return count
"""
CLI = """import fares
import party

if __name__ == "__main__":
    print("Adults pay", fares.fare(party.adults([18, 40, 41, 7])))
"""
PROJECT = {"cli.py": CLI, "fares.py": FARES, "party.py": PARTY}
REPORT = "`python cli.py` gives a fare of 28 where 42.00 is due"
FIXED = PARTY.replace("> 20", ">= 18")
RIGHT = {"adults": ("age > 20", "age >= 18")}
A_WRONG_TEST = {"the user reports": "a mistake in the test file"}
BLAMED = re.compile(r"The bug is in `(\w+)`")


def debugging_model(lines, versions=None, says_also=None, labels="fix", **options):
    """`lines` has the wrong line and its correction, and `versions` a new version, by the function's name."""
    rest = small_model(labels, **{"right": "42.00", "drafts": [replacing("x", "x")]} | options)

    def reply(request):
        function = BLAMED.search(request.messages[-1].content)
        if function and request.prefill.startswith("The wrong line"):
            return says(lines.get(function[1], ("", ""))["should be" in request.prefill])
        if function and "```" in request.prefill:
            return says(f"```python\n{(versions or {}).get(function[1], '')}\n```")
        said = next((text for start, text in (says_also or {}).items() if request.prefill.startswith(start)), None)
        return rest.script[0](request) if said is None else says(said)

    return ScriptedProvider(*[reply] * 80)


def prompts_of(model):
    return [request.messages[-1].content for request in model.requests if BLAMED.search(request.messages[-1].content)]


async def test_the_fix_that_gives_the_right_figure_is_applied_and_no_other(tmp_path):
    put(tmp_path, PROJECT)
    model = debugging_model(RIGHT | {"fare": ("ADULT * adults", "ADULT + adults")})
    report = await guide(tmp_path, REPORT, model, sandbox="on")
    assert files_in(tmp_path) == PROJECT | {"party.py": FIXED}
    assert (report.confidence.level, report.confidence.evidence) == (
        "tested",
        "`python3 cli.py` now prints: Adults pay 42",
    )


async def test_the_right_figure_in_another_row_proves_nothing(tmp_path):
    put(tmp_path, PROJECT | {"cli.py": f'{CLI}    print("Refund", fares.refund(80))\n'})
    model = debugging_model({"refund": ("paid / 2", "paid / 2 + 2")})
    report = await guide(tmp_path, REPORT, model, sandbox="on")
    assert report.confidence.level == "unsure" and "Refund 42" in report.confidence.evidence


async def test_the_model_sees_the_variables_of_only_the_functions_that_ran(tmp_path):
    put(tmp_path, PROJECT)
    model = debugging_model({})
    report = await guide(tmp_path, REPORT, model, sandbox="on")
    shown = "\n".join(prompts_of(model))
    assert "ages = [18, 40, 41, 7]\ncount = 2" in shown and "ADULT = 14" in shown and "refund" not in shown
    assert (files_in(tmp_path), report.stop_reason) == (PROJECT, "stuck")
    assert "`fare`, `adults`" in report.answer


async def test_a_bound_that_is_off_by_one_is_fixed_without_the_model(tmp_path):
    put(tmp_path, PROJECT | {"party.py": PARTY.replace("20", "18")})
    model = debugging_model({})
    await guide(tmp_path, REPORT, model, sandbox="on")
    assert (files_in(tmp_path)["party.py"], prompts_of(model)) == (FIXED, [])


async def test_the_command_in_a_bug_report_is_no_request_for_a_new_one(tmp_path):
    put(tmp_path, PROJECT)
    model = debugging_model(RIGHT, labels="cli question", expects="edit fix")
    await guide(tmp_path, "`python cli.py` gives 28. The fare is 42.00.", model, sandbox="on")
    assert files_in(tmp_path)["party.py"] == FIXED


async def test_a_new_version_of_the_function_is_tried_after_a_new_line(tmp_path):
    put(tmp_path, PROJECT)
    version = "def adults(ages):\n    return sum(age >= 18 for age in ages)"
    await guide(tmp_path, REPORT, debugging_model({}, {"adults": version}), sandbox="on")
    assert files_in(tmp_path)["party.py"] == f"{version}\n"


@pytest.mark.parametrize(("draft", "kept"), [(FIXED, FIXED), (PARTY.replace("20", "40"), PARTY)])
async def test_the_last_try_is_a_whole_file_and_the_figure_still_decides(tmp_path, draft, kept):
    put(tmp_path, PROJECT)
    await guide(tmp_path, REPORT, debugging_model({}, names="party.py", drafts=[draft]), sandbox="on")
    assert files_in(tmp_path) == PROJECT | {"party.py": kept}


async def test_a_fix_that_spells_out_the_expected_figure_is_passed_over(tmp_path):
    put(tmp_path, PROJECT)
    model = debugging_model(RIGHT | {"fare": ("ADULT * adults", "42 if adults == 2 else ADULT * adults")})
    await guide(tmp_path, REPORT, model, sandbox="on")
    assert files_in(tmp_path) == PROJECT | {"party.py": FIXED}


async def test_a_round_figure_is_not_spelled_out_either(tmp_path):
    put(tmp_path, PROJECT)
    model = debugging_model({"fare": ("ADULT * adults", "100")}, right="100")
    await guide(tmp_path, REPORT.replace("42.00", "100"), model, sandbox="on")
    assert prompts_of(model) and files_in(tmp_path) == PROJECT


async def test_a_function_that_the_report_both_mentions_and_forbids_is_not_tried(tmp_path):
    put(tmp_path, PROJECT)
    model = debugging_model(RIGHT | {"fare": ("ADULT = 14", "ADULT = 21")}, labels="fix exclude")
    await guide(tmp_path, f"{REPORT} though `fare` is right. Don't touch `fare`.", model, sandbox="on")
    assert files_in(tmp_path) == PROJECT | {"party.py": FIXED}


async def test_a_fix_may_export_what_it_uses_from_another_file(tmp_path):
    project = {
        "cli.js": 'import { fare } from "./fares.js";\n\nconsole.log("Adults pay", fare(2));\n',
        "fares.js": "export function fare(adults) {\n  return 14 * adults;\n}\n",
        "peak.js": "function atPeak(price) {\n  return price * 1.5;\n}\n\nexport const hour = 8;\n",
        "package.json": '{"type": "module"}\n',
    }
    put(tmp_path, project)
    model = debugging_model({"fare": ("14 * adults", "atPeak(14 * adults)")})
    report = await guide(tmp_path, REPORT.replace("python cli.py", "node cli.js"), model, sandbox="on")
    assert (set(report.files_changed), report.confidence.level) == ({"fares.js", "peak.js"}, "tested")


async def test_a_fix_that_breaks_a_test_is_passed_over(tmp_path):
    project = PROJECT | {"test_fares.py": "from fares import fare\n\n\ndef test_one():\n    assert fare(1) == 14\n"}
    put(tmp_path, project)
    await guide(
        tmp_path, REPORT, debugging_model(RIGHT | {"fare": ("ADULT = 14", "ADULT = 21")}), sandbox="on", check=None
    )
    assert files_in(tmp_path) == project | {"party.py": FIXED}


async def test_a_command_in_the_middle_of_a_sentence_is_run_as_far_as_the_model_says(tmp_path):
    put(tmp_path, PROJECT)
    model = debugging_model(RIGHT, says_also={"The command is": " today"})
    report = await guide(tmp_path, "I ran python cli.py today for 28 where 42.00 is due", model, sandbox="on")
    assert report.confidence.evidence == "`python3 cli.py today` now prints: Adults pay 42"


async def test_a_name_that_comes_to_be_printed_is_weaker_evidence(tmp_path):
    party = 'def adults():\n    return [name for name, age in [("Ann", 40), ("Bo", 18)] if age > 20]\n'
    put(
        tmp_path,
        {"party.py": party, "cli.py": 'import party\n\nif __name__ == "__main__":\n    print(party.adults())\n'},
    )
    model = debugging_model(RIGHT, says_also={"It should print": "Bo"})
    report = await guide(tmp_path, "`python cli.py` has Ann without Bo", model, sandbox="on")
    assert (files_in(tmp_path)["party.py"], report.confidence.level) == (party.replace("> 20", ">= 18"), "likely")


@pytest.mark.parametrize("place", ["party.py", "`adults`"])
async def test_only_the_place_that_a_report_names_is_tried_and_the_figure_still_decides(tmp_path, place):
    put(tmp_path, PROJECT)
    model = debugging_model(RIGHT | {"fare": ("ADULT = 14", "ADULT = 21")})
    report = await guide(tmp_path, f"{REPORT} from {place}", model, sandbox="on")
    assert (files_in(tmp_path), report.confidence.level) == (PROJECT | {"party.py": FIXED}, "tested")
    assert "fare" not in BLAMED.findall("\n".join(prompts_of(model)))


@pytest.mark.parametrize(
    ("reply", "about", "is_joined"),
    [
        ("see party.py", "the same task", True),
        ("see party.py", "a new task", False),
        ("is it party.py?", "the same task", False),
        ("forget it", "the same task", False),
        ("don't change party.py", "the same task", False),
    ],
)
async def test_a_hint_after_a_failed_search_joins_the_report(tmp_path, reply, about, is_joined):
    put(tmp_path, PROJECT)
    first = await guide(tmp_path, REPORT, debugging_model({}), sandbox="on")
    model = debugging_model(RIGHT, labels="fix detail" if is_joined else "question fix", about=about)
    await guide(tmp_path, reply, model, sandbox="on", resume=first.session)
    assert files_in(tmp_path)["party.py"] == (FIXED if is_joined else PARTY)
    assert bool(prompts_of(model)) == is_joined


async def test_a_named_function_that_the_command_never_runs_is_drafted_as_usual(tmp_path):
    put(tmp_path, PROJECT)
    model = debugging_model(RIGHT, drafts=[FARES.replace("/ 2", "/ 3")])
    report = await guide(tmp_path, f"{REPORT} by `refund`", model, sandbox="on")
    assert (prompts_of(model), report.files_changed) == ([], ("fares.py",))


@pytest.mark.parametrize(
    "task",
    [
        f"{REPORT} with a new --group flag",
        f"{REPORT} and the heading is misspelt too",
        f"{REPORT} and the heading is misspelt as well",
        "`python cli.py` writes a fare of 56 to the ledger where 42.00 is due",
    ],
)
async def test_a_report_that_the_command_cannot_settle_is_drafted_as_usual(tmp_path, task):
    put(tmp_path, PROJECT)
    model = debugging_model({}, names="party.py", drafts=[FIXED], **{"asks for": "a fix and more"})
    await guide(tmp_path, task, model, sandbox="on")
    assert prompts_of(model) == [] and files_in(tmp_path)["party.py"] == FIXED


async def test_a_word_such_as_also_does_not_overrule_the_model(tmp_path):
    put(tmp_path, PROJECT)
    await guide(tmp_path, f"{REPORT} and was also wrong last week", debugging_model(RIGHT), sandbox="on")
    assert files_in(tmp_path) == PROJECT | {"party.py": FIXED}


LISTING = {
    "cli.py": 'import rows\n\nif __name__ == "__main__":\n    print(*rows.rows(), sep="\\n")\n',
    "rows.py": 'def rows():\n    return sorted(["pear", "fig", "apple"], key=len)\n',
}


@pytest.mark.parametrize(
    ("report", "line"),
    [
        ("`python cli.py` prints\n```\nfig\npear\napple\n```\nnot\n```\napple\nfig\npear\n```", "key=str)"),
        ("`python cli.py`\n\nWanted:\napple\nfig\npear\n\nGot:\nfig\npear\napple", "key=str)"),
        ("```\n$ python cli.py\nfig\npear\napple\n```\nis too long for\n```\nfig\npear\n```", "key=len)[:-1]"),
    ],
    ids=["in fences", "under headings", "a line too many"],
)
async def test_pasted_lines_decide_between_fixes(tmp_path, report, line):
    put(tmp_path, LISTING)
    version = LISTING["rows.py"].replace("key=len)", line)
    lines = {"rows": ("key=len", "key=len, reverse=True")}
    labels = " ".join(["change"] * len(split_clauses(report)))
    model = debugging_model(lines, {"rows": version}, labels=labels, expects="edit add", type="bug report")
    result = await guide(tmp_path, report, model, sandbox="on")
    assert (files_in(tmp_path)["rows.py"], result.confidence.level) == (version, "tested")


async def test_pasted_lines_may_differ_only_in_their_spacing(tmp_path):
    put(tmp_path, LISTING)
    report = "`python cli.py` prints\n```\nfig\npear\n```\nnot\n```\nfig\n  pear\n```"
    version = 'def rows():\n    return [" " * 2 * at + row for at, row in enumerate(["fig", "pear", "apple"])]\n'
    labels = " ".join(["fix"] * len(split_clauses(report)))
    await guide(
        tmp_path,
        report,
        debugging_model({"rows": ("sorted", "1 * sorted")}, {"rows": version}, labels=labels),
        sandbox="on",
    )
    assert files_in(tmp_path)["rows.py"] == version


async def test_a_phrase_that_the_report_expects_decides_between_fixes(tmp_path):
    put(tmp_path, LISTING | {"cli.py": LISTING["cli.py"].replace(', sep="\\n"', "")})
    version = LISTING["rows.py"].replace(", key=len", "")
    lines, said = {"rows": ("key=len", "key=len, reverse=True")}, {"It should print": "apple fig pear"}
    report = await guide(
        tmp_path,
        "`python cli.py` must give apple fig pear",
        debugging_model(lines, {"rows": version}, said),
        sandbox="on",
    )
    assert (files_in(tmp_path)["rows.py"], report.confidence.level) == (version, "tested")


async def test_a_block_that_another_command_prints_is_not_what_the_first_should(tmp_path):
    put(tmp_path, LISTING)
    report = "`python cli.py` is right:\n```\nfig\npear\n```\n`python cli.py 2` is wrong:\n```\npear\nfig\n```"
    labels = " ".join(["fix"] * len(split_clauses(report)))
    model = debugging_model({}, names="rows.py", drafts=[LISTING["rows.py"]], labels=labels)
    await guide(tmp_path, report, model, sandbox="on")
    assert prompts_of(model) == []


async def test_a_word_that_the_report_expects_may_come_into_the_code(tmp_path):
    rows = 'def rows():\n    return ["Amount owed today"]\n'
    put(tmp_path, LISTING | {"rows.py": rows})
    model = debugging_model({"rows": ("owed", "due")}, says_also={"It should print": "Amount due today"})
    await guide(tmp_path, "`python cli.py` must give Amount due today", model, sandbox="on")
    assert files_in(tmp_path)["rows.py"] == rows.replace("owed", "due")


async def test_blocks_that_the_command_does_not_print_are_no_symptom(tmp_path):
    put(tmp_path, LISTING)
    model = debugging_model({}, names="rows.py", drafts=[LISTING["rows.py"]], labels="fix fix fix fix")
    await guide(tmp_path, "`python cli.py` has\n```\nfig tree\n```\nfor\n```\nfig leaf\n```", model, sandbox="on")
    assert prompts_of(model) == []


TESTS = """import unittest

import fares
import party


class Fares(unittest.TestCase):
    def test_refund(self):
        self.assertEqual(fares.refund(8), 4)

    def test_family(self):
        self.assertEqual(fares.fare(party.adults([18, 40, 41, 7])), 42)
"""


BOUND = PROJECT | {"party.py": PARTY.replace("20", "18"), "test_fares.py": TESTS}


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
async def test_a_wrong_bound_in_what_a_failing_test_runs_is_fixed_without_the_model(tmp_path, runner):
    put(tmp_path, BOUND)
    check = f"{sys.executable} -m {runner}"
    report = await guide(tmp_path, "test_family fails", small_model("fix"), sandbox="on", check=check)
    assert (report.files_changed, files_in(tmp_path)["party.py"]) == (("party.py",), FIXED)
    assert report.confidence.level == "tested"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
async def test_a_mistaken_method_that_fails_a_test_is_fixed_without_the_model(tmp_path):
    clock = 'function pad(n) {\n  return String(n).padEnd(2, "0");\n}\nmodule.exports = { pad };\n'
    test = """const test = require("node:test");
const assert = require("node:assert");
const { pad } = require("./clock.js");

test("pads", () => {
  assert.equal(pad(5), "05");
});
"""
    put(tmp_path, {"clock.js": clock, "other.js": "exports.a = 1;\n", "clock.test.js": test})
    model = debugging_model({})
    await guide(tmp_path, "a test fails", model, sandbox="on", check="node --test")
    assert (files_in(tmp_path)["clock.js"], prompts_of(model)) == (clock.replace("padEnd", "padStart"), [])


@pytest.mark.parametrize(("wish", "is_fixed"), [("fix the code that fails the tests", True), ("something else", False)])
async def test_a_wish_for_passing_tests_is_a_fix_whatever_its_label(tmp_path, wish, is_fixed):
    put(tmp_path, BOUND)
    model = small_model("add", names="fares.py", drafts=[replacing("x", "x")], **{"I must": wish})
    await guide(tmp_path, "get the tests going", model, sandbox="on", check=None)
    assert (files_in(tmp_path)["party.py"] == FIXED) == is_fixed


@pytest.mark.parametrize(
    ("task", "labels"),
    [
        ("`refund` should give a third though the tests miss it", "fix"),
        ("Add a discount. Make the failing test pass.", "add change"),
    ],
    ids=["for code that it never runs", "with a second order"],
)
async def test_a_failing_test_does_not_take_the_place_of_a_request(tmp_path, task, labels):
    put(tmp_path, BOUND)
    model = small_model(labels, "fares.py", [replacing("x", "x")], **{"asks for": "a fix and more"})
    report = await guide(tmp_path, task, model, sandbox="on", check=None)
    assert report.files_changed == ()


async def test_tests_that_are_read_only_still_lead_to_the_fix(tmp_path):
    put(tmp_path, BOUND)
    await guide(tmp_path, "test_family fails", small_model("fix"), sandbox="on", check=None, deny=("edit:test_*.py",))
    assert files_in(tmp_path)["party.py"] == FIXED


async def test_a_failing_test_that_no_one_word_mends_gets_a_draft_of_a_file(tmp_path):
    put(tmp_path, PROJECT | {"test_fares.py": TESTS})
    await guide(tmp_path, "test_family fails", small_model("fix", "party.py", [FIXED]), sandbox="on", check=None)
    assert files_in(tmp_path)["party.py"] == FIXED


async def test_an_edit_to_a_test_that_still_fails_is_not_applied(tmp_path):
    put(tmp_path, BOUND)
    draft = f"{TESTS}\n    def test_none(self):\n        self.assertEqual(fares.fare(0), 0)\n"
    model = small_model("fix", drafts=[draft], text=" is written wrongly", **A_WRONG_TEST)
    report = await guide(tmp_path, "test_fares.py is outdated", model, sandbox="on", check=None)
    assert (report.files_changed, report.stop_reason) == ((), "stuck")


@pytest.mark.parametrize("opinion", [A_WRONG_TEST, {"text": " is written wrongly"}])
async def test_one_opinion_that_a_failing_test_is_wrong_still_leads_to_the_code(tmp_path, opinion):
    put(tmp_path, BOUND)
    task = "Fix the failing test test_fares.py::test_family"
    report = await guide(tmp_path, task, small_model("fix", **opinion), sandbox="on", check=None)
    assert report.files_changed == ("party.py",)


async def test_an_ordinal_is_no_figure_to_aim_at(tmp_path):
    put(tmp_path, PROJECT)
    model = debugging_model(RIGHT, names="party.py", drafts=[PARTY], right="6")
    await guide(tmp_path, "`python cli.py` gives a wrong 28 on the 6th", model, sandbox="on")
    assert prompts_of(model) == []


def test_numbers_are_compared_by_value_and_dates_and_times_as_wholes():
    assert values_in("Ann owes 1,200.50 or -3 since 2025-03-01 at 07:15.") == {
        *("ann", "owes", "or", "since", "at", "2025-03-01", "07:15"),
        *(Decimal("1200.5"), Decimal(-3)),
    }
