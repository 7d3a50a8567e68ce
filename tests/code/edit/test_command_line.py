"""Finding a program's commands, and making room for another."""

import pytest

from coding_agent.code.edit.command_line import (
    branch_named,
    branches_of,
    flag_variable,
    last_entry,
    parser_of,
    with_body,
    with_branch,
    with_parser,
)
from coding_agent.code.edit.document import Document

ARGPARSE = Document(
    "cli.py",
    """import argparse

import report

parser = argparse.ArgumentParser()
commands = parser.add_subparsers(dest="command")
commands.add_parser("find").add_argument("word")
show = commands.add_parser("show")
show.add_argument(
    "name",
)
args = parser.parse_args()
if args.command == "find":
    if args.word == "all":
        print(1)

    print(2)
elif args.command == "show":
    print(3)
else:
    print(4)
""",
)
CHAIN = Document(
    "cli.js",
    """const command = process.argv[2];
if (command === "find") {
  find();
} else if (command === "show") {
  show();
} else {
  console.error("usage: cli.js find | show");
}
""",
)
SWITCH = Document("cli.js", 'switch (process.argv[2]) {\n  case "find":\n  case "show":\n    show();\n    break;\n}\n')


def gaining(program, name, body):
    program = with_branch(program, name)
    return with_body(program, branch_named(program, name), body).text


def test_a_comparison_inside_a_branch_is_no_command():
    assert [(one.name, one.header, one.last) for one in branches_of(ARGPARSE)] == [("find", 13, 17), ("show", 18, 19)]


def test_a_program_that_does_not_read_its_arguments_itself_has_no_branches():
    assert branches_of(Document("cli.py", 'import click\n\nif style == "json":\n    print(1)\n')) == []


def test_a_new_branch_comes_before_the_fallback():
    expected = ARGPARSE.text.replace("else:", 'elif args.command == "sum":\n    print(5)\nelse:')
    assert gaining(ARGPARSE, "sum", ["    print(5)"]) == expected


def test_the_usage_line_names_the_new_command():
    expected = CHAIN.text.replace("} else {", '} else if (command === "sum") {\n  sum();\n} else {')
    assert gaining(CHAIN, "sum", ["  sum();"]) == expected.replace("| show", "| show | sum")


@pytest.mark.parametrize(("line", "ending"), [("sum();", "    break;\n"), ("return sum();", "")])
def test_a_new_case_falls_into_no_other(line, ending):
    new = f'  case "sum": {{\n    {line}\n{ending}  }}\n'
    assert gaining(SWITCH, "sum", [f"    {line}"]) == SWITCH.text.replace('  case "find"', f'{new}  case "find"')


def test_a_new_case_parts_no_aliases():
    program = Document("cli.js", SWITCH.text.replace('"find"', '"-s"'))
    assert '  case "-s":\n  case "show":' in gaining(program, "sum", ["    return sum();"])


def test_a_longer_chain_over_another_value_is_no_dispatch():
    formats = "".join(f'if kind == "{kind}":\n    print(1)\n' for kind in ("csv", "tsv", "md"))
    assert [one.name for one in branches_of(Document("cli.py", formats + ARGPARSE.text))] == ["find", "show"]


def test_a_string_of_several_lines_stays_whole():
    text = 'print("""usage: cli.py find | show\n\nOptions: none\n""")'
    gained = gaining(Document("cli.py", ARGPARSE.text.replace("print(3)", text)), "sum", ["    print(5)"])
    assert text.replace("show", "show | sum") + '\nelif args.command == "sum":' in gained


def test_a_flag_is_read_from_what_argparse_returned():
    program = Document("cli.py", ARGPARSE.text.replace("args.command", "command").replace("args =", "options ="))
    assert flag_variable(program, "limit")[1] == "limit = options.limit"


def test_a_parser_that_was_made_in_passing_keeps_its_argument():
    parser = parser_of(ARGPARSE, "find")
    assert parser.program.lines[parser.first - 1 : parser.last] == [
        'find_parser = commands.add_parser("find")',
        'find_parser.add_argument("word")',
    ]


def test_a_command_is_declared_below_the_whole_of_the_last_one():
    expected = ARGPARSE.text.replace("args = ", 'commands.add_parser("sum")\nargs = ')
    assert with_parser(ARGPARSE, "sum").text == expected


@pytest.mark.parametrize(("argument", "is_a_command"), [("command", True), ("--format", False)])
def test_a_command_joins_only_the_choices_of_a_positional_argument(argument, is_a_command):
    text = f'p = ArgumentParser()\np.add_argument("{argument}", choices=["a"])\nif args.cmd == "a":\n    print(1)\n'
    expected = Document("cli.py", text.replace('["a"]', '["a", "b"]')) if is_a_command else None
    assert with_parser(Document("cli.py", text), "b") == expected


@pytest.mark.parametrize(
    ("flag", "statement"),
    [
        ("dry-run", "dry_run = args.dry_run"),
        ("json", "json_option = args.json"),
        ("max", "max_option = args.max"),
        ("report", "report_option = args.report"),
        ("from", 'from_option = getattr(args, "from")'),
    ],
)
def test_a_flags_variable_hides_no_other_name(flag, statement):
    assert flag_variable(ARGPARSE, flag)[1] == statement


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("You can find things.\n\n    cli.py find x\n    cli.py show y\n\nMore.\n", (4, "    cli.py ")),
        ("| `find` | Finds |\n| `show` | Shows |\n", (2, "| `")),
        ("$ cli.py find x\n1\n$ cli.py show y\n3\n", None),
    ],
)
def test_a_documents_list_of_commands_is_found(text, entry):
    found = last_entry(Document("README.md", text), ARGPARSE)
    assert (found and (found.line, found.prefix)) == entry
