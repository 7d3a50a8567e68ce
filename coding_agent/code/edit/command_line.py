"""Where a program declares its commands and flags, and where it carries each command out."""

import builtins
import keyword
import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from coding_agent.code.edit.document import Document
from coding_agent.code.grammars import line_range, nodes_in
from coding_agent.workspace.editing.indentation import indent_of

_NAME = r"""(?P<quote>["'])(?P<name>[a-z][\w-]*)(?P=quote)"""
_HEADER = re.compile(rf"\s*(?:(?:el|\}} else )?if \(?(?P<test>[\w.\[\]]+ ===? )|case ){_NAME}(?:\) \{{|:|: \{{)$")
_ADD_PARSER = re.compile(
    rf"\s*(?:(?P<variable>\w+) = )?(?P<call>(?P<owner>\w+)\.add_parser\({_NAME}[^()]*\))(?P<rest>.*)"
)
_ADD_CHOICES = re.compile(r"\s*(?P<variable>\w+)\.add_argument\(.\w.*\bchoices=[\[(](?P<choices>[^\])]+)[\])]")
_USAGE = re.compile(r"""usage: [^"'`\n]* \| [^"'`\\\n]*""", re.IGNORECASE)
_HOLDS_A_COMMAND = re.compile(r"command|cmd|action|verb|argv|args\[", re.IGNORECASE)
_PARSED = re.compile(r"(\w+) = .*\.parse_args\(")


@dataclass(frozen=True)
class Branch:
    """The code that runs for one command."""

    name: str
    test: str  # As in `args.command == `. A `case` has none.
    header: int  # Its line.
    last: int  # That of its last statement.


@dataclass(frozen=True)
class Parser:
    """The argparse parser that takes a command's arguments."""

    program: Document  # In which it has a variable.
    variable: str
    first: int  # The line that declares the command.
    last: int  # New arguments go below this line.
    is_shared: bool = False  # The command is one of an argument's choices.


@dataclass(frozen=True)
class Entry:
    """A line of a document's list of commands."""

    line: int
    prefix: str  # What stands before the command's name.


def branches_of(program: Document) -> list[Branch]:
    """The longest run of branches that compare the command with a word."""
    if not program.is_python and not program.is_javascript:
        return []
    if "argv" not in program.text and not uses_argparse(program):  # Another library calls its commands.
        return []
    chains: dict[tuple[str, str], list[Branch]] = {}
    for number in program.code_lines(program.whole):
        line = program.lines[number - 1]
        if header := _HEADER.match(line):
            branch = Branch(header["name"], header["test"] or "", number, _end_of_block(program, number))
            chains.setdefault((branch.test, indent_of(line)), []).append(branch)
    dispatches = [chain for chain in chains.values() if _HOLDS_A_COMMAND.search(_subject_of(program, chain[0]))]
    return max(dispatches, key=len, default=[])


def _subject_of(program: Document, branch: Branch) -> str:
    """The code that says which value a branch compares."""
    return branch.test or program.lines[_line_of_the_switch(program, branch) - 1]


def _line_of_the_switch(program: Document, case: Branch) -> int:
    above = reversed(range(1, case.header))
    return next((number for number in above if re.match(r"\s*(?:switch|match)\b", program.lines[number - 1])), 1)


def branch_named(program: Document, name: str) -> Branch | None:
    return next((branch for branch in branches_of(program) if branch.name == name), None)


def with_branch(program: Document, name: str) -> Document:
    """The program with an empty branch for a new command, which its usage line names too."""
    branches = branches_of(program)
    program = Document(program.path, _USAGE.sub(rf"\g<0> | {name}", program.text, count=1))
    sibling = branches[-1]
    indent = indent_of(program.lines[sibling.header - 1])
    if not sibling.test:  # Above the first case, nothing can fall through into it.
        first = _line_of_the_switch(program, branches[0]) + 1
        lines = [f'{indent}case "{name}":'] if program.is_python else [f'{indent}case "{name}": {{', f"{indent}}}"]
        return program.spliced([(first, first - 1, lines)])
    header = f'elif {sibling.test}"{name}":' if program.is_python else f'}} else if ({sibling.test}"{name}") {{'
    return program.spliced([(sibling.last + 1, sibling.last, [indent + header])])


def with_body(program: Document, branch: Branch, body: list[str]) -> Document:
    """A JavaScript `case` gets the `break` without which it would run on into the next."""
    if program.is_javascript and not branch.test:
        outermost = [line.strip() for line in body if indent_of(line) == indent_of(body[0])]
        if not any(line.startswith(("break", "return", "throw")) for line in outermost):
            body = [*body, f"{indent_of(body[0])}break;"]
    return program.spliced([(branch.header + 1, branch.last, body)])


def flag_variable(program: Document, flag: str) -> tuple[str, str]:
    """A variable that tells a branch about a flag, and the statement that sets it."""
    if program.is_javascript:
        name = free_name(program, f"{flag}-index", "2")
        return name, f'const {name} = process.argv.indexOf("--{flag}");'
    if not uses_argparse(program):
        name = free_name(program, f"has-{flag}", "flag")
        return name, f'{name} = "--{flag}" in sys.argv'
    name, attribute = free_name(program, flag, "option"), identifier(program, flag)
    arguments = next(iter(_PARSED.findall(program.text)), "args")
    if keyword.iskeyword(attribute):
        return name, f'{name} = getattr({arguments}, "{attribute}")'
    return name, f"{name} = {arguments}.{attribute}"


def identifier(file: Document, words: str) -> str:
    """Words with hyphens between them, as the file's language spells a name."""
    if file.is_python:
        return words.replace("-", "_")
    return re.sub(r"-(\w)", lambda found: found[1].upper(), words)


def free_name(file: Document, words: str, suffix: str) -> str:
    """A name that hides no other, with the suffix if need be. A variable `json` would hide the module."""
    name = identifier(file, words)
    is_reserved = keyword.iskeyword(name) or hasattr(builtins, name) or name in sys.stdlib_module_names
    is_used = re.search(rf"(?<![\w.\"'-]){name}\b", "\n".join(file.lines[n - 1] for n in file.lines_using(name)))
    return identifier(file, f"{words}-{suffix}") if is_reserved or is_used else name


def last_entry(document: Document, program: Document) -> Entry | None:
    """The end of the first list or table in which two lines in a row differ first in the command that they name."""
    names = "|".join(re.escape(branch.name) for branch in branches_of(program))
    pattern = re.compile(rf"(.*?[ `])(?:{names})(?![\w.-])")
    prefixes = ["".join(pattern.findall(line)[:1]) for line in document.lines]
    line = 0
    for prefix, same in groupby(prefixes):
        count = len(list(same))
        line += count
        if prefix and count > 1:
            return Entry(line, prefix)
    return None


def uses_argparse(program: Document) -> bool:
    return bool(program.lines_using("ArgumentParser"))


def parser_of(program: Document, command: str) -> Parser | None:
    """A parser that was made in passing gets a variable."""
    for number, line in enumerate(program.lines, 1):
        choices, made = _ADD_CHOICES.match(line), _ADD_PARSER.match(line)
        if choices and command in re.findall(r"[\w-]+", choices["choices"]):
            return Parser(program, choices["variable"], number, _last_use(program, choices["variable"], number), True)
        if made is None or made["name"] != command:
            continue
        if made["variable"]:
            return Parser(program, made["variable"], number, _last_use(program, made["variable"], number))
        variable, indent = identifier(program, f"{command}-parser"), indent_of(line)
        lines = [f"{indent}{variable} = {made['call']}"]
        if made["rest"].startswith("."):
            lines.append(f"{indent}{variable}{made['rest']}")
        program = program.spliced([(number, number, lines)])
        return Parser(program, variable, number, _last_use(program, variable, number))
    return None


def with_parser(program: Document, command: str) -> Document | None:
    """The program with a new command declared beside the last one. None if that is declared in an unknown way."""
    sibling = branches_of(program)[-1].name
    for number, line in enumerate(program.lines, 1):
        choices, made = _ADD_CHOICES.match(line), _ADD_PARSER.match(line)
        if choices and sibling in re.findall(r"[\w-]+", choices["choices"]):
            longer = f'{line[: choices.end("choices")].rstrip(", ")}, "{command}"{line[choices.end("choices") :]}'
            return program.spliced([(number, number, [longer])])
        if made and made["name"] == sibling:
            last = _last_use(program, made["variable"] or made["call"], number)
            new = f'{indent_of(line)}{made["owner"]}.add_parser("{command}")'
            return program.spliced([(last + 1, last, [new])])
    return None


def _last_use(program: Document, variable: str, first: int) -> int:
    """The last line of the statement at `first`, and of those right below it that add to the same parser."""
    indent, last = indent_of(program.lines[first - 1]), _end_of_block(program, first)
    while "".join(program.lines[last : last + 1]).startswith((f"{indent}{variable}.add_argument", f"{indent})")):
        last = _end_of_block(program, last + 1)
    return last


def _end_of_block(program: Document, header: int) -> int:
    """The last line that is indented under a line, or that belongs to a string which starts in one."""
    depth, last = len(indent_of(program.lines[header - 1])), header
    continued = _continued_lines(program)
    for number in program.code_lines(program.line_range(header + 1, len(program.lines))):
        if number not in continued and len(indent_of(program.lines[number - 1])) <= depth:
            break
        last = number
    return last


@lru_cache(maxsize=4)
def _continued_lines(program: Document) -> frozenset[int]:
    """The lines that start inside a string."""
    strings = [line_range(node) for node in nodes_in(program.path, program.text) if node.type.endswith("string")]
    return frozenset(number for first, last in strings for number in range(first + 1, last + 1))
