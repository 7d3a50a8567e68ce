"""What is learned by starting the project's program."""

import pytest

from coding_agent.core.events import Notice
from tests.support.guided import drafts_asked_of, files_in, guide, put, replacing, small_model

NOTES = "def count(notes):\n    return len(notes)\n"
CLI = 'import notes\n\nif __name__ == "__main__":\n    print(notes.count([1, 1]))\n'


async def test_a_call_with_one_argument_too_many_is_repaired_in_the_callees_file(tmp_path):
    put(tmp_path, {"notes.py": NOTES, "cli.py": CLI})
    drafts = {
        "cli.py": CLI.replace("[1, 1]", "[1, 1], True"),
        "notes.py": "def count(notes, once=False):\n    return len(set(notes) if once else notes)\n",
    }
    await guide(tmp_path, "cli.py should skip twins", small_model("change", drafts=drafts.values()), sandbox="on")
    assert files_in(tmp_path) == drafts


async def test_the_traceback_of_the_users_own_command_picks_the_file(tmp_path):
    project = {"cli.py": CLI, "crashes.py": "def log_crashes():\n    return []\n", "notes.py": NOTES}
    put(tmp_path, project | {"notes.py": NOTES.replace("len(notes)", "notes.size")})
    model, events = small_model("fix", drafts=[NOTES]), []  # It names no file.
    await guide(tmp_path, "`python3 cli.py` crashes", model, events=events, sandbox="on")
    assert files_in(tmp_path) == project and Notice("Working on notes.py.") in events


async def test_a_missing_field_is_added_in_the_file_that_defines_its_type(tmp_path):
    note = 'class Note:\n    text = "Hi"\n'
    cli = 'from model import Note\n\nif __name__ == "__main__":\n    print(Note().text)\n'
    put(tmp_path, {"model.py": note, "cli.py": cli})
    drafts = {"cli.py": cli.replace(".text", ".text, Note().author"), "model.py": f"{note}    author = None\n"}
    model = small_model("change", names="cli.py", drafts=drafts.values())
    await guide(tmp_path, "cli.py should print the author too", model, sandbox="on")
    assert files_in(tmp_path) == drafts


@pytest.mark.parametrize(
    ("printed", "level"), [("HELLO YOU", "likely"), ("Usage: cli.py --loud HELLO YOU", "unsure"), ("", "unsure")]
)
async def test_an_example_that_ends_well_but_prints_its_usage_or_nothing_is_no_evidence(tmp_path, printed, level):
    old = 'import sys\n\nif __name__ == "__main__":\n    print("hello", file=sys.stdout)\n'
    new = old.replace('"hello"', f'"{printed}" if "--loud" in sys.argv else "hello"')
    put(tmp_path, {"cli.py": old})
    model = small_model("cli", drafts=[new], arguments=" --loud")
    report = await guide(tmp_path, 'add --loud for a "HELLO YOU"', model, sandbox="on")
    assert (files_in(tmp_path), report.confidence.level) == ({"cli.py": new}, level)


async def test_the_model_is_told_the_error_that_node_prints_and_not_its_last_line(tmp_path):
    old = 'const util = require("node:util");\n\nconsole.log(util.format(process.argv.length));\n'
    crash = 'throw Object.assign(new Error(), { stack: "TypeError [ERR_" + "ODD]: no good", code: 1 });\n'
    put(tmp_path, {"cli.js": old})
    model = small_model("change", drafts=[old + crash, old.replace("length", "length - 2")])
    await guide(tmp_path, "count only the arguments", model, sandbox="on")
    assert "[TypeError [ERR_ODD]: no good" in drafts_asked_of(model)[1]


async def test_the_readme_shows_where_a_command_in_a_sentence_ends(tmp_path):
    put(tmp_path, {"notes.py": NOTES, "cli.py": CLI, "README.md": "    python3 cli.py\n"})
    model = small_model("fix detail", names="notes.py", drafts=[NOTES.replace("len(notes)", "len(set(notes))")])
    report = await guide(tmp_path, "python3 cli.py counts twins, which is wrong", model, sandbox="on")
    assert report.confidence.evidence.endswith("`python3 cli.py` now prints: 1")


async def test_a_fix_with_which_the_users_command_starts_to_crash_is_not_applied(tmp_path):
    put(tmp_path, {"notes.py": NOTES, "cli.py": CLI})
    model = small_model("fix", names="notes.py", drafts=[NOTES.replace("len(notes)", "len(notes) // 0")])
    report = await guide(tmp_path, "`python3 cli.py` counts twins", model, sandbox="on")
    assert report.files_changed == ()


async def test_a_fix_that_only_acts_out_the_report_is_not_applied(tmp_path):
    put(tmp_path, {"notes.py": NOTES, "cli.py": CLI})
    model = small_model("fix", names="notes.py", drafts=[f"{NOTES}\n\nprint(count([1]))"])
    report = await guide(tmp_path, "count() is wrong for twins", model)
    assert report.files_changed == ()


FIRST = "def first(notes):\n    return notes[0]\n"
SHOUTS = 'import notes\n\nif __name__ == "__main__":\n    print(notes.first([]).upper())\n'


async def test_a_fix_that_leaves_the_reported_crash_is_not_applied(tmp_path):
    put(tmp_path, {"notes.py": FIRST, "cli.py": SHOUTS})
    model = small_model("fix", names="notes.py", drafts=[replacing("notes[0]", "list(notes)[0]")])
    report = await guide(tmp_path, "`python3 cli.py` crashes", model, sandbox="on")
    assert (report.files_changed, report.stop_reason) == ((), "stuck") and "IndexError" in report.answer


async def test_a_reported_crash_is_followed_into_the_caller(tmp_path):
    put(tmp_path, {"notes.py": FIRST, "cli.py": SHOUTS})
    drafts = {
        "notes.py": FIRST.replace("notes[0]", "notes[0] if notes else None"),
        "cli.py": SHOUTS.replace("notes.first([])", '(notes.first([]) or "none")'),
    }
    model = small_model("fix", names="notes.py", drafts=drafts.values())
    report = await guide(tmp_path, "`python3 cli.py` crashes", model, sandbox="on")
    assert (files_in(tmp_path), report.confidence.level) == (drafts, "tested")


async def test_the_draft_is_told_of_the_command_that_crashes_and_not_of_one_that_works(tmp_path):
    cli = 'import sys\n\nimport notes\n\nif __name__ == "__main__":\n    print(notes.first(sys.argv[1:]))\n'
    put(tmp_path, {"notes.py": FIRST, "cli.py": cli})
    model = small_model("fix", names="notes.py", drafts=[replacing("notes[0]", "notes[:1]")])
    report = await guide(tmp_path, "`python3 cli.py a` works while `python3 cli.py` crashes", model, sandbox="on")
    assert "`return notes[0]`:\nIndexError" in drafts_asked_of(model)[0]
    assert (report.confidence.level, report.confidence.evidence) == ("tested", "`python3 cli.py` now prints: []")


async def test_a_copy_of_the_file_that_crashes_is_followed_by_another_try_there(tmp_path):
    put(tmp_path, {"notes.py": FIRST, "cli.py": SHOUTS})
    draft = FIRST.replace("notes[0]", 'notes[0] if notes else "none"')
    await guide(tmp_path, "`python3 cli.py` crashes", small_model("fix", drafts=[FIRST, draft]), sandbox="on")
    assert files_in(tmp_path) == {"notes.py": draft, "cli.py": SHOUTS}


async def test_a_fix_may_not_drop_a_function_because_the_report_mentions_it(tmp_path):
    project = {"notes.py": f"{NOTES}\n\n{FIRST}", "cli.py": CLI}
    put(tmp_path, project)
    model = small_model("fix", names="notes.py", drafts=[NOTES.replace("len(notes)", "len(set(notes))")])
    await guide(tmp_path, "count is wrong for twins though first is right", model)
    assert files_in(tmp_path) == project


async def test_a_fix_that_only_makes_the_output_differ_is_unsure(tmp_path):
    put(tmp_path, {"notes.py": NOTES, "cli.py": CLI})
    model = small_model("fix", names="notes.py", drafts=[replacing("len(notes)", "sorted(notes)")])
    report = await guide(tmp_path, "`python3 cli.py` looks wrong", model, sandbox="on")
    assert (report.files_changed, report.confidence.level) == (("notes.py",), "unsure")


async def test_a_fix_may_respell_a_key_that_the_report_names(tmp_path):
    put(tmp_path, {"config.json": '{"tiemout": 3}\n'})
    await guide(tmp_path, "fix `tiemout` in config.json", small_model("fix", drafts=['{"timeout": 3}']))
    assert files_in(tmp_path) == {"config.json": '{"timeout": 3}\n'}


@pytest.mark.parametrize(
    ("wish", "is_applied"),
    [
        ("", False),
        (" with IndexError: list index out of range", False),
        (" with an IndexError", False),
        (" and gives an error", False),
        (" and throws an IndexError", False),
        (" and should run without an error", False),
        (" and should not raise anything", False),
        (" and should not crash but raise something clear", True),
        (" and should raise something clear", True),
        (" and ought to reject an empty list", True),
        (" where I want a clear message", True),
        (" where a ValueError is due", True),
    ],
)
async def test_a_crash_gives_way_to_another_error_only_on_request(tmp_path, wish, is_applied):
    put(tmp_path, {"notes.py": FIRST, "cli.py": SHOUTS})
    draft = FIRST.replace("    return", '    if not notes:\n        raise ValueError("no notes")\n    return')
    await guide(tmp_path, f"`python3 cli.py` crashes{wish}", small_model("fix detail", drafts=[draft]), sandbox="on")
    assert files_in(tmp_path) == {"notes.py": draft if is_applied else FIRST, "cli.py": SHOUTS}


async def test_a_command_that_cannot_run_in_the_sandbox_refuses_no_fix(tmp_path):
    put(tmp_path, {"notes.py": NOTES, "cli.py": CLI.replace("[1, 1]", "input()")})
    model = small_model("fix", names="notes.py", drafts=[replacing("len(notes)", "len(set(notes))")])
    report = await guide(tmp_path, "`python3 cli.py` counts twins", model, sandbox="on")
    assert report.files_changed == ("notes.py",)


GREETER = """import argparse

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    args = parser.parse_args()
    print("hello", args.name)
"""
WITH_A_FLAG = GREETER.replace('"name")\n', '"name")\n    parser.add_argument("--loud", action="store_true")\n')
LOUD = WITH_A_FLAG.replace('"hello"', '"HELLO" if args.loud else "hello"')


async def test_a_change_is_refused_while_the_program_does_not_know_the_users_example(tmp_path):
    put(tmp_path, {"cli.py": GREETER})
    model = small_model("cli", drafts=[WITH_A_FLAG])
    report = await guide(tmp_path, "add `python3 cli.py Ann --loud 3`", model, sandbox="on")
    assert files_in(tmp_path) == {"cli.py": GREETER} and "unrecognized arguments: 3" in report.answer


async def test_a_flag_that_was_to_go_may_be_unknown_afterwards(tmp_path):
    put(tmp_path, {"cli.py": LOUD})
    await guide(tmp_path, "stop `python3 cli.py Ann --loud`", small_model("change", drafts=[GREETER]), sandbox="on")
    assert files_in(tmp_path) == {"cli.py": GREETER}


@pytest.mark.parametrize(
    ("line", "is_applied"), [("[...undefined];", False), ('throw new TypeError("undefined is no name");', True)]
)
async def test_a_change_is_refused_if_node_crashes_by_accident(tmp_path, line, is_applied):
    old = "console.log(process.argv.length);\n"
    put(tmp_path, {"cli.js": old})
    report = await guide(tmp_path, "demand a name", small_model("change", drafts=[f"{line}\n{old}"]), sandbox="on")
    assert bool(report.files_changed) == is_applied


async def test_an_attempt_that_prints_what_the_user_promised_is_kept_and_counts_as_tested(tmp_path):
    put(tmp_path, {"cli.py": GREETER})
    model = small_model("cli", drafts=[WITH_A_FLAG, LOUD.replace("HELLO", "Oi")])
    report = await guide(tmp_path, '`python3 cli.py Ann --loud` should print "Oi Ann"', model, sandbox="on")
    assert "Oi" in files_in(tmp_path)["cli.py"] and report.confidence.level == "tested"


async def test_an_example_that_prints_something_else_than_promised_is_no_evidence(tmp_path):
    put(tmp_path, {"cli.py": GREETER})
    task = '`python3 cli.py Ann --loud` should print "Oi Ann"'
    report = await guide(tmp_path, task, small_model("cli", drafts=[LOUD]), sandbox="on")
    assert report.confidence.level == "unsure" and "must print `Oi Ann`" in report.answer


@pytest.mark.parametrize(("draft", "level"), [(LOUD, "likely"), (WITH_A_FLAG.replace("hello", "HELLO"), "unsure")])
async def test_a_new_flag_is_doubted_if_it_changes_what_the_program_prints_without_it(tmp_path, draft, level):
    put(tmp_path, {"cli.py": GREETER, "README.md": "    python3 cli.py Bo\n"})
    model = small_model("cli", names="cli.py", drafts=[draft])
    report = await guide(tmp_path, 'add `python3 cli.py Ann --loud` for a "HELLO Ann"', model, sandbox="on")
    assert report.confidence.level == level


async def test_a_feature_that_only_runs_is_not_called_likely(tmp_path):
    put(tmp_path, {"cli.py": GREETER})
    report = await guide(tmp_path, "add `python3 cli.py Ann --loud`", small_model("cli", drafts=[LOUD]), sandbox="on")
    assert report.confidence.level == "unsure" and report.confidence.evidence.endswith("now prints: HELLO Ann")


async def test_a_flag_without_an_example_is_tried_on_the_readmes_command(tmp_path):
    project = {"cli.py": GREETER, "README.md": "    python3 cli.py Bo\n"}
    put(tmp_path, project)
    model = small_model("cli", names="cli.py", drafts=[LOUD.replace('"HELLO"', "args.name.loud")])
    report = await guide(tmp_path, "add a --loud flag", model, sandbox="on")
    assert files_in(tmp_path) == project and "`python3 cli.py Bo --loud` fails" in report.answer


@pytest.mark.parametrize(("quoted", "level"), [("HELLO Ann", "likely"), ("Oi Ann", "unsure")])
async def test_an_example_is_doubted_if_it_prints_nothing_that_the_request_quotes(tmp_path, quoted, level):
    put(tmp_path, {"cli.py": GREETER})
    task = f'add `python3 cli.py Ann --loud` for a greeting like "{quoted}"'
    report = await guide(tmp_path, task, small_model("cli", drafts=[LOUD]), sandbox="on")
    assert report.confidence.level == level


async def test_the_program_is_drafted_too_if_the_example_gives_it_a_new_flag(tmp_path):
    put(tmp_path, {"cli.py": GREETER, "notes.py": NOTES})
    model, events = small_model("change", names="notes.py", drafts=[NOTES]), []
    await guide(tmp_path, "I want `python3 cli.py Ann --loud`", model, events=events, sandbox="on")
    assert Notice("Working on notes.py, cli.py.") in events


@pytest.mark.parametrize(("wish", "level"), [("it crashes", "tested"), ("it should print 4", "likely")])
async def test_only_the_users_own_numbers_are_what_a_fix_must_print(tmp_path, wish, level):
    put(tmp_path, {"notes.py": FIRST, "cli.py": SHOUTS})
    task = f'{wish}:\n```\n$ python3 cli.py\n  File "cli.py", line 4\n  File "notes.py", line 2, in first\n```'
    model = small_model("fix detail", names="notes.py", drafts=[FIRST.replace("[0]", '[0] if notes else "none"')])
    assert (await guide(tmp_path, task, model, sandbox="on")).confidence.level == level


@pytest.mark.parametrize(("wish", "is_applied"), [("", False), (" and should refuse them", True)])
async def test_a_fix_that_makes_a_working_command_fail_is_not_applied(tmp_path, wish, is_applied):
    put(tmp_path, {"notes.py": NOTES, "cli.py": CLI})
    model = small_model("fix fix", "notes.py", [NOTES.replace("return len(notes)", 'raise SystemExit("Stop")')])
    report = await guide(tmp_path, f"count() takes twins for two{wish}", model, sandbox="on")
    assert bool(report.files_changed) == is_applied


@pytest.mark.parametrize(
    ("body", "level"),
    [
        ('return notes[0] if notes else "none"', "tested"),
        ('try:\n        return notes[0]\n    except IndexError:\n        return "none"', "unsure"),
    ],
)
async def test_a_crash_that_is_only_caught_proves_nothing(tmp_path, body, level):
    put(tmp_path, {"notes.py": FIRST, "cli.py": SHOUTS})
    model = small_model("fix", drafts=[FIRST.replace("return notes[0]", body)])
    assert (await guide(tmp_path, "`python3 cli.py` crashes", model, sandbox="on")).confidence.level == level


async def test_a_fix_does_not_swap_a_reported_function_for_another_files(tmp_path):
    project = {"notes.py": FIRST, "sums.py": NOTES.replace("count", "count_all")}
    put(tmp_path, project)
    model = small_model("fix", "notes.py", ["def count_all(notes):\n    return notes[-1]\n"])
    await guide(tmp_path, "`first` in notes.py disagrees with `count_all`", model)
    assert files_in(tmp_path) == project
