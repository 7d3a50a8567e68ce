"""A new command or flag, which the model writes in pieces."""

import pytest

from tests.support.guided import drafts_asked_of, files_in, guide, put, small_model
from tests.support.provider import ScriptedProvider, says

PINS = """def load():
    return [3, 1, 2]


def table(pins):
    # One line, for pipes.
    return " ".join(map(str, pins))
"""
CLI = """import argparse

import pins


def main():
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list")
    commands.add_parser("first")
    args = parser.parse_args()
    if args.command == "list":
        print(pins.table(pins.load()))
    elif args.command == "first":
        print(pins.load()[0])


if __name__ == "__main__":
    main()
"""
README = "# Pins\n\n    python cli.py list   # all\n    python cli.py first  # one\n\nThat is all.\n"
PROJECT = {"cli.py": CLI, "pins.py": PINS, "README.md": README}
TOTAL = 'add a command so that `python cli.py total` prints "Total 6"'
ABOVE = "give list a flag as in `python cli.py list --above 1`"
RIGHT_TOTAL = ' print("Total", sum(pins.load()))'
FILTER = " print(pins.table([pin for pin in pins.load() if pin > above]))"
FOR_A_PIECE = "Reply with the new code"


def piecewise_model(bodies, functions=(), argument=" type=int, default=0)", labels="cli", **options):
    """It continues each piece. The last body and the last function are repeated."""
    bodies, functions, rest = list(bodies), list(functions), small_model(labels, **options)

    def reply(request):
        if "Add one line" in request.messages[-1].content:
            return says("  # the sum")
        if FOR_A_PIECE not in request.messages[-1].content:
            return rest.script[0](request)
        line = request.prefill.rpartition("\n")[2]
        if "add_argument" in line:
            return says(argument)
        pieces = functions if line.strip() else bodies
        return says(pieces.pop(0) if len(pieces) > 1 else pieces[0])

    return ScriptedProvider(*[reply] * 80)


async def add(project, request, model, files=PROJECT):
    put(project, files)
    return await guide(project, request, model, sandbox="on")


def with_total(body):
    cli = CLI.replace("    args =", '    commands.add_parser("total")\n    args =')
    return cli.replace("[0])\n", f'[0])\n    elif args.command == "total":\n       {body}\n')


async def test_a_new_command_is_declared_and_nothing_else_changes(tmp_path):
    report = await add(tmp_path, TOTAL, piecewise_model([RIGHT_TOTAL]))
    assert files_in(tmp_path) == PROJECT | {"cli.py": with_total(RIGHT_TOTAL)}
    assert report.confidence.level == "tested"


@pytest.mark.parametrize("wrong", [" print(pins.load().total)", ' print("Total", 5)', ""])
async def test_a_branch_is_written_again_until_the_example_holds(tmp_path, wrong):
    await add(tmp_path, TOTAL, piecewise_model([wrong, RIGHT_TOTAL]))
    assert files_in(tmp_path)["cli.py"] == with_total(RIGHT_TOTAL)


async def test_a_command_that_always_crashes_is_not_applied(tmp_path):
    report = await add(tmp_path, TOTAL, piecewise_model([" print(pins.load().total)"]))
    assert (files_in(tmp_path), report.stop_reason) == (PROJECT, "stuck")


async def test_the_example_shows_how_many_arguments_a_command_takes(tmp_path):
    model = piecewise_model([" print(pins.load()[args.place])"], argument='place", type=int)')
    report = await add(tmp_path, 'add a command so that `python cli.py nth 2` prints "2"', model)
    assert '    nth_parser.add_argument("place", type=int)\n    args =' in files_in(tmp_path)["cli.py"]
    assert report.confidence.level == "tested"


async def test_a_function_that_the_branch_calls_is_added_to_its_module(tmp_path):
    model = piecewise_model([' print("Total", pins.total())'], ["():\n    return sum(load())"])
    await add(tmp_path, TOTAL, model)
    assert files_in(tmp_path)["pins.py"] == f"{PINS}\n\ndef total():\n    return sum(load())\n"


async def test_the_logic_goes_into_the_file_that_the_request_names(tmp_path):
    model = piecewise_model([RIGHT_TOTAL, ' print("Total", pins.total())'], ["():\n    return sum(load())"])
    await add(tmp_path, f"{TOTAL} with the sum in pins.py", model)
    assert "def total" in files_in(tmp_path)["pins.py"] and "pins.total()" in files_in(tmp_path)["cli.py"]


async def test_the_user_is_told_if_the_logic_is_not_where_they_asked(tmp_path):
    model = piecewise_model([RIGHT_TOTAL], ["():\n    return 0"])
    report = await add(tmp_path, f"{TOTAL} with the sum in pins.py", model)
    assert files_in(tmp_path) == PROJECT | {"cli.py": with_total(RIGHT_TOTAL)}
    assert "Still open, in pins.py" in report.answer and report.confidence.level == "unsure"


async def test_the_readme_gains_one_line(tmp_path):
    await add(tmp_path, f"{TOTAL} and put it in the README", piecewise_model([RIGHT_TOTAL], labels="cli docs"))
    assert files_in(tmp_path)["README.md"] == README.replace("one\n", "one\n    python cli.py total  # the sum\n")


@pytest.mark.parametrize("wrong", [" print(pins.table(pins.load()))", " print(above)", FILTER.replace("pin >", "-1 <")])
async def test_a_flag_must_make_a_difference_and_leave_the_old_output_alone(tmp_path, wrong):
    report = await add(tmp_path, ABOVE, piecewise_model([wrong, FILTER]))
    assert report.confidence.evidence.endswith("`python3 cli.py list --above 1` now prints: 3 2")


async def test_a_function_gains_the_parameter_that_the_branch_passes(tmp_path):
    function = '):\n    return " ".join(str(pin) for pin in pins if pin > (above or 0))'
    await add(tmp_path, ABOVE, piecewise_model([" print(pins.table(pins.load(), above))"], [function]))
    assert "def table(pins, above=None):" in files_in(tmp_path)["pins.py"]


async def test_a_function_that_the_model_has_not_seen_whole_is_not_rewritten(tmp_path):
    files = PROJECT | {"pins.py": PINS + "".join(f"\n\ndef pin_{n}():\n    return {n}\n" for n in range(200))}
    model = piecewise_model([" print(pins.table(pins.load(), above))", FILTER], ['):\n    return "3 1 2"'])
    report = await add(tmp_path, ABOVE, model, files)
    assert list(report.files_changed) == ["cli.py"]


async def test_without_an_example_a_flag_is_tried_on_the_readmes_command(tmp_path):
    model = piecewise_model([FILTER], arguments=" 2")
    report = await add(tmp_path, "give list an --above flag", model)
    assert report.confidence.evidence.endswith("`python3 cli.py list --above 2` now prints: 3")
    assert report.confidence.level == "unsure"


async def test_an_excluded_module_gains_nothing(tmp_path):
    model = piecewise_model([' print("Total", pins.total())', RIGHT_TOTAL], ["():\n    return 6"], labels="cli exclude")
    await add(tmp_path, f"{TOTAL} but don't touch pins.py", model)
    assert files_in(tmp_path) == PROJECT | {"cli.py": with_total(RIGHT_TOTAL)}


async def test_a_flag_costs_the_branch_none_of_its_calls(tmp_path):
    files = PROJECT | {"cli.py": CLI.replace('"list":\n', '"list":\n        pins.load().clear()\n')}
    await add(tmp_path, ABOVE, piecewise_model([FILTER, f" pins.load().clear()\n       {FILTER}"]), files)
    assert f"pins.load().clear()\n       {FILTER}" in files_in(tmp_path)["cli.py"]


async def test_a_short_option_in_the_example_is_no_positional_argument(tmp_path):
    await add(tmp_path, "add `python cli.py top -n 2`", piecewise_model([" print(pins.load()[: args.n])"]))
    assert files_in(tmp_path)["cli.py"].count('add_argument("-n", type=int') == 1


async def test_the_models_example_ends_before_any_shell_syntax(tmp_path):
    report = await add(tmp_path, "give list an --above flag", piecewise_model([FILTER], arguments="=2 | head"))
    assert "`python3 cli.py list --above 2` now prints" in report.confidence.evidence


@pytest.mark.parametrize(
    "request_",
    [
        f"{TOTAL} while the `first` command prints the last pin",
        f"{TOTAL} and change the pins to 4",
        "make `python cli.py list` sort the pins",
        "add `total` and `last` commands as in `python cli.py total`",
        "replace first with `python cli.py head`",
        "give list and first a flag as in `python cli.py list --above 1`",
    ],
)
async def test_a_request_for_anything_more_is_drafted_whole(tmp_path, request_):
    model = piecewise_model([RIGHT_TOTAL], names="cli.py", drafts=[CLI], labels="cli cli")
    await add(tmp_path, request_, model)
    assert drafts_asked_of(model) and not any(FOR_A_PIECE in prompt for prompt in drafts_asked_of(model))
