"""A bug report that gives a command, and something that its output lacks. That is as good as a failing test."""

import re
from dataclasses import dataclass
from decimal import Decimal

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.locate.examples import FLAG
from coding_agent.agent.guided.locate.ranking import PROGRAM
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.verify.programs import MAX_QUOTED, Programs
from coding_agent.agent.guided.verify.trials import Output
from coding_agent.code.index.words import shares_a_word

MAX_COMMAND_TOKENS = 30
MAX_NAME_TOKENS = 10

_NO_FIGURE = "not given"
_VALUE = re.compile(r"(?<![\w.])-?\d+(?:[.,:/-]\d+)*|[^\W\d]\w+")
_ORDINAL = re.compile(r"\b\d+(?:st|nd|rd|th)\b")
_NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?")
_PROGRAM = re.compile(PROGRAM)
_ARGUMENTS = re.compile(r"""(?: [\w./:=@%+-]*\w| "[\w ]+")*""")  # Nothing that a shell would act on.
_ANOTHER_ORDER = re.compile(r"\b(?:also|as well|too(?! \w)|while you|and (?:then )?(?:add|rename|remove))\b", re.I)

Value = Decimal | str  # A number, or else a word, date or time in lower case.


@dataclass(frozen=True)
class Symptom:
    command: str
    printed: str  # What it prints today.
    expected: str  # The figure or name that it should print too, as the user wrote it.
    description: str  # The report, without the program's path.

    @property
    def is_exacting(self) -> bool:
        """Whether the expected value can hardly come by chance. One digit can, and a name that a filter lets by."""
        return _is_a_figure(self.expected) and len(self.expected) > 1

    def cured_line(self, output: Output | None) -> str:
        """The line of a new output that has what is expected, or nothing."""
        lines = output.text.split("\n") if output and not output.failed else []
        line = next((line for line in lines if values_in(self.expected) <= values_in(line)), "")
        return clip(" ".join(line.split()), MAX_QUOTED)

    def persists_in(self, output: Output) -> bool:
        """Whether each line with a figure of the report is printed as before. The right one is then in another row."""
        figures = values_in(" ".join(_figures_in(self.description)))
        reported = [line.split() for line in self.printed.split("\n") if figures & values_in(line)]
        now = [line.split() for line in output.text.split("\n")]
        return bool(reported) and all(line in now for line in reported)


async def reproduce(turn: Turn, programs: Programs) -> Symptom | None:
    """Run the command in a bug report. None if there is no such command, or nothing tells when it is right."""
    wanted = turn.intent.wanted
    if turn.intent.kind != "fix" or not _PROGRAM.search(wanted) or not turn.project.is_sandboxed or turn.planning:
        return None
    command, *others = programs.users_commands or [await _command_within_a_sentence(turn)]
    if not command or _asks_for_more(turn, command):
        return None
    output = await programs.trials.run(command, turn.untouched)
    if output is None or output.failed:
        return None
    report = _ORDINAL.sub("", wanted)
    for quoted in (command, *others):
        report = report.replace(quoted.partition(" ")[2], "")
    expected = await _right_figure(turn, report, output.text) or await _missing_name(turn, report, output.text)
    return Symptom(command, output.text, expected, _PROGRAM.sub("", wanted)) if expected else None


def values_in(text: str) -> set[Value]:
    found = _VALUE.findall(text)
    return {Decimal(value.replace(",", "")) if _NUMBER.fullmatch(value) else value.lower() for value in found}


async def _command_within_a_sentence(turn: Turn) -> str:
    """The model says where such a command ends. It counts only if it is in the user's own words."""
    program, opening = _PROGRAM.findall(turn.intent.wanted)[0], "The command is `"
    question = f"{turn.intent.wanted}\n\nWhich command did the user run?"
    said = await turn.model.say(question, MAX_COMMAND_TOKENS, opening + program, ("`", "\n"))
    command = said.removeprefix(opening)
    if command not in turn.intent.wanted or not _ARGUMENTS.fullmatch(command.removeprefix(program)):
        return ""
    return re.sub(r"^python ", "python3 ", command)


def _asks_for_more(turn: Turn, command: str) -> bool:
    """Whether curing the symptom might leave a part of the request undone. Tests and documents follow anyway."""
    intent = turn.intent
    if intent.exceptions:  # Only a draft of the whole file is held to them.
        return True
    rest = intent.without(*intent.exclusions, intent.test, intent.docs)
    has_a_new_flag = not set(FLAG.findall(rest)) <= set(FLAG.findall(command))
    return has_a_new_flag or set(intent.edit_kinds) != {"fix"} or _ANOTHER_ORDER.search(rest) is not None


async def _right_figure(turn: Turn, report: str, printed: str) -> str:
    """Where the command prints one figure of the report, the model picks the right one from those that it does not."""
    figures = _figures_in(report)
    missing = [figure for figure in figures if not values_in(figure) <= values_in(printed)]
    if not missing or missing == figures:
        return ""
    question = f"{turn.intent.wanted}\n\nWhich figure does the user say is the right one?"
    figure = await turn.model.choose(question, "right", [_NO_FIGURE, *missing])
    return "" if figure == _NO_FIGURE else figure


async def _missing_name(turn: Turn, report: str, printed: str) -> str:
    """Only where the report speaks of something that is printed. Else it may be about a file that is written."""
    if not shares_a_word(printed, report):
        return ""
    opening = 'It should print "'
    question = (
        f'A user wrote to their coding agent:\n\n"""{turn.intent.wanted}"""\n\n'
        "Which number or name should the program print, according to the user?"
    )
    said = await turn.model.say(question, MAX_NAME_TOKENS, opening, ('"', "\n"))
    name = next(iter(_VALUE.findall(said.removeprefix(opening))), "")
    is_missing = name.lower() in values_in(report) - values_in(printed)
    return name if is_missing and not _is_a_figure(name) else ""


def _figures_in(text: str) -> list[str]:
    return list(dict.fromkeys(filter(_is_a_figure, _VALUE.findall(text))))


def _is_a_figure(value: str) -> bool:
    return value[0] in "-0123456789"
