"""How the draft of a new command-line flag opens. Left to itself, a small model makes the flag's effect the default."""

import builtins
import keyword
import re
import sys

from coding_agent.agent.guided.draft.writer import Writer
from coding_agent.agent.guided.locate.views import is_program, readable
from coding_agent.code.edit.prose import indentation
from coding_agent.code.outline import Unit

# A line with `main(` only passes them on.
_READS_ARGUMENTS = re.compile(r"(?!.*main\().*(?:argv(?!\[0])|ARGV|os\.Args|parse_args\()")
_SUBCOMMAND = re.compile(r"""^(?P<indent> *)(?:(?P<variable>\w+) = )?\w+\.add_parser\(["'](?P<name>[\w-]+).*""", re.M)


def new_flag(writer: Writer) -> str:
    """The flag that the step is to add, or ""."""
    flags = writer.turn.intent.flags if writer.step.has("feature") and not writer.step.note else []
    return flags[0] if len(flags) == 1 and flags[0] not in writer.file.text else ""


def program_opening(writer: Writer) -> str:
    """The program up to where it reads its arguments, and there the first words about the flag."""
    file, flag = writer.file, new_flag(writer)
    number = next((n for n in file.code_lines(file.whole) if _READS_ARGUMENTS.match(file.lines[n - 1])), 0)
    if not (flag and number):
        return ""
    line = file.lines[number - 1]
    above, indent = writer.view(file.window(1, number - 1)), indentation(line)
    if parser := re.search(r"([\w.]+)\.parse_args\(", line):
        return _on_a_subcommand(writer, above, flag) or f'{above}\n{indent}{parser[1]}.add_argument("{flag}",'
    if "sys.argv" in line and not writer.turn.intent.gives_a_value(flag):  # The other arguments keep their places.
        name = _variable(writer, flag)
        taken = f'{name} = "{flag}" in sys.argv', f"if {name}:", f'    sys.argv.remove("{flag}")'
        return "\n".join([above, *(indent + new for new in taken), line, ""])
    return f"{above}\n{writer.comment(indent, f'{flag} may be among the arguments.')}\n"


def _on_a_subcommand(writer: Writer, above: str, flag: str) -> str:
    """The same, where the request names one of the program's commands."""
    words = re.findall(r"[\w-]+", re.sub(r"\badd(?= an? | the --| --)", "", writer.turn.intent.wanted))
    named = [found for found in _SUBCOMMAND.finditer(above) if found["name"] in words]
    if len(named) != 1:
        return ""
    (found,) = named
    if found["variable"]:
        return f'{above}\n{found["indent"]}{found["variable"]}.add_argument("{flag}",'
    return f'{above[: found.end()]}.add_argument("{flag}",' if found[0].count("(") == 1 else ""


def switched_function(writer: Writer) -> tuple[Unit, str] | None:
    """The one function of a library that the program calls, and its opening with the flag as a parameter."""
    file, flag = writer.file, new_flag(writer)
    programs = list(filter(is_program, readable(writer.patch, writer.step.later)))
    called = [unit for unit in file.functions if any(program.lines_using(unit.short_name) for program in programs)]
    called = [unit for unit in called if unit in writer.leads.named] or called
    if not (flag and file.is_python and len(called) == 1):
        return None
    head = re.fullmatch(r"(\s*def \w+\([^*]*?)(\)(?: -> .*)?:)", file.lines[file.name_line(called[0]) - 1])
    if head is None:
        return None
    name, comma = _variable(writer, flag), "" if head[1].endswith("(") else ", "
    default = "None" if writer.turn.intent.gives_a_value(flag) else "False"
    return called[0], f"{head[1]}{comma}{name}={default}{head[2]}\n{file.indent(called[0])}    if {name}"


def _variable(writer: Writer, flag: str) -> str:
    name = flag.lstrip("-").replace("-", "_")
    is_taken = keyword.iskeyword(name) or hasattr(builtins, name) or name in sys.stdlib_module_names
    return f"{name}_flag" if is_taken or writer.file.lines_using(name) else name
