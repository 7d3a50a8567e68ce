"""A patch that makes no difference to the user's command."""

import pytest

from tests.support.guided import drafts_asked_of, files_in, guide, put, replacing, small_model

FARES = "def fare(miles):\n    return miles * 2\n"
CLI = """import argparse

import fares

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    args = parser.parse_args()
    print(fares.fare(21))
"""
PROJECT = {"cli.py": CLI, "fares.py": FARES}
DECLARED = CLI.replace("    args =", '    parser.add_argument("--rate", type=int, default=2)\n    args =')
PASSED_ON = DECLARED.replace("(21)", "(21, args.rate)")
IGNORED = FARES.replace("(miles)", "(miles, rate=2)")
USED = IGNORED.replace("* 2", "* rate")
RATE = "add `python3 cli.py --rate 3`"


async def test_a_parameter_that_keeps_a_flag_from_working_is_put_to_use(tmp_path):
    put(tmp_path, PROJECT)
    model = small_model("cli", names="fares.py cli.py", drafts=[IGNORED, PASSED_ON, USED])
    await guide(tmp_path, RATE, model, sandbox="on")
    assert files_in(tmp_path) == {"cli.py": PASSED_ON, "fares.py": USED}
    assert "`fare` does not use its parameter `rate`" in drafts_asked_of(model)[2]


async def test_a_flag_whose_value_is_dropped_is_not_applied(tmp_path):
    put(tmp_path, PROJECT)

    def draft(request):
        return IGNORED if request.messages[-1].content.endswith("fares.py.") else PASSED_ON

    report = await guide(tmp_path, RATE, small_model("cli", names="fares.py cli.py", drafts=[draft]), sandbox="on")
    assert (files_in(tmp_path), report.stop_reason) == (PROJECT, "stuck")


@pytest.mark.parametrize("draft", [DECLARED, DECLARED.replace("(21)", "(21), 63")], ids=["never on", "always on"])
async def test_a_flag_that_may_work_unseen_is_applied_with_a_doubt(tmp_path, draft):
    put(tmp_path, PROJECT)
    report = await guide(tmp_path, RATE, small_model("cli", names="cli.py", drafts=[draft]), sandbox="on")
    assert report.files_changed == ("cli.py",) and "prints the same without `--rate`" in report.answer


@pytest.mark.parametrize(
    ("task", "changed"),
    [
        ("`python3 cli.py` says 42 which is too much", ()),
        ("`python3 cli.py` says 42 and so does `python3 cli.py --help`", ("fares.py",)),
        ("`python3 cli.py` says 42 while receipt.txt is empty", ("fares.py",)),
        ("`python3 cli.py` writes no receipt", ("fares.py",)),
    ],
    ids=["its output", "two commands", "a file", "something else"],
)
async def test_a_fix_is_refused_if_the_output_that_was_reported_stays(tmp_path, task, changed):
    put(tmp_path, PROJECT)
    model = small_model("fix detail", names="fares.py", drafts=[replacing("miles * 2", "2 * miles")])
    assert (await guide(tmp_path, task, model, sandbox="on")).files_changed == changed


@pytest.mark.parametrize(("product", "changed"), [("2 * miles", ()), ("miles * 3", ("fares.py",))])
async def test_a_fix_with_an_uncalled_function_must_alter_what_the_command_prints(tmp_path, product, changed):
    put(tmp_path, PROJECT)
    draft = FARES.replace("miles * 2", product) + "\n\ndef adjust(total):\n    return total + 21\n"
    model = small_model("fix", names="fares.py", drafts=[draft])
    assert (await guide(tmp_path, "`python3 cli.py` is too cheap", model, sandbox="on")).files_changed == changed
