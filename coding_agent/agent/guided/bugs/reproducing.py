"""Running what a bug report says goes wrong, to find a symptom that code can check."""

import re

from coding_agent.agent.guided.bugs.symptoms import MissingValue, Symptom, WrongLines, has_lines, has_spaced_lines
from coding_agent.agent.guided.bugs.values import figures_in, is_a_figure, values_in, written_values
from coding_agent.agent.guided.locate.examples import FLAG, are_alike, prints, twin_blocks
from coding_agent.agent.guided.locate.ranking import PROGRAM
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.understand.second_opinions import has_another_order
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.code.index.words import shares_a_word
from coding_agent.code.tracebacks import without_quotes_of

MAX_COMMAND_TOKENS = 30
MAX_NAME_TOKENS = 10

_NO_FIGURE = "not given"
_TEST_RUNNER = re.compile(r"\b(?:node|pytest|unittest)(?: -[\w-]+)+")  # With its own flags.
_ORDINAL = re.compile(r"\b\d+(?:st|nd|rd|th)\b")
_PROGRAM = re.compile(PROGRAM)
_ARGUMENTS = re.compile(r"""(?: [\w./:=@%+-]*\w| "[\w ]+")*""")  # Nothing that a shell would act on.
_ANOTHER_ORDER = re.compile(r"\b(?:also|as well|too(?! \w)|while you|and (?:then )?(?:add|rename|remove))\b", re.I)


async def reproduce(judge: Judge) -> Symptom | None:
    """None if the request is no bug report, or no output tells when the bug is fixed.

    A crash is left to a draft of its file, since nearly any change to a function can avoid one.
    """
    turn, programs = judge.turn, judge.programs
    if turn.intent.kind != "fix" or not turn.project.is_sandboxed or turn.planning:
        return None
    if not _PROGRAM.search(turn.intent.wanted):
        return None
    commands = programs.users_commands or [await _command_within_a_sentence(turn)]
    if not commands[0] or await programs.adopt_crashing(commands):
        return None
    output = await programs.trials.run(commands[0], turn.untouched)
    if output is None or output.failed or await asks_for_more(turn, commands[0]):
        return None
    lines = _wrong_lines(turn, commands[0], output.text)
    if lines and len(commands) == 1:  # Else the other block may be what another command prints.
        return lines
    return await _missing_value(turn, commands, output.text)


def _wrong_lines(turn: Turn, command: str, printed: str) -> WrongLines | None:
    """Two blocks of the report that are alike, of which the command prints one."""
    for first, second in twin_blocks(turn.intent.wanted):
        has = has_spaced_lines if first.split() == second.split() else has_lines
        shown = [block for block in (first, second) if has(printed, block)]
        if not shown:
            continue
        wrong = max(shown, key=len)
        right = second if wrong == first else first
        only_drops_lines = has(wrong, right) and not has(right, wrong)
        if right not in shown or only_drops_lines:
            return WrongLines(command, wrong, right, has)
    return None


async def _missing_value(turn: Turn, commands: list[str], printed: str) -> MissingValue | None:
    report = _ORDINAL.sub("", turn.intent.wanted)
    for command in commands:
        report = report.replace(command.partition(" ")[2], "")
    expected = await _right_figure(turn, report, printed) or await _missing_name(turn, report, printed)
    return MissingValue(commands[0], turn.intent.wanted, printed, expected) if expected else None


async def _command_within_a_sentence(turn: Turn) -> str:
    """The model says where such a command ends. It counts only if it is in the user's own words."""
    program, opening = _PROGRAM.findall(turn.intent.wanted)[0], "The command is `"
    question = f"{turn.intent.wanted}\n\nWhich command did the user run?"
    said = await turn.model.say(question, MAX_COMMAND_TOKENS, opening + program, ("`", "\n"))
    command = said.removeprefix(opening)
    if command not in turn.intent.wanted or not _ARGUMENTS.fullmatch(command.removeprefix(program)):
        return ""
    return re.sub(r"^python ", "python3 ", command)


async def asks_for_more(turn: Turn, command: str) -> bool:
    """Whether curing the symptom might leave a part of the request undone. Tests and documents follow anyway."""
    intent = turn.intent
    if intent.exemptions:  # Only a draft of the whole file is held to them.
        return True
    rest = intent.without(*intent.exclusions, intent.test, intent.docs)
    if not set(FLAG.findall(_TEST_RUNNER.sub("", rest))) <= set(FLAG.findall(command)):
        return True
    pasted = "\n".join(block for pair in twin_blocks(rest) for block in pair)
    is_one_order = intent.only_fixes if pasted else set(intent.edit_kinds) == {"fix"}  # Pasted lines get "change".
    if is_one_order and not _ANOTHER_ORDER.search(rest):
        return False
    return await has_another_order(turn.model, without_quotes_of(pasted, rest))


async def _right_figure(turn: Turn, report: str, printed: str) -> str:
    """Where the command prints one figure of the report, the model picks the right one from those that it does not."""
    figures = figures_in(report)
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
    said = said.removeprefix(opening).strip()
    if _is_a_missing_phrase(said, report, printed):
        return said
    name = next(iter(written_values(said)), "")
    is_missing = name.lower() in values_in(report) - values_in(printed)
    return name if is_missing and not is_a_figure(name) else ""


def _is_a_missing_phrase(phrase: str, report: str, printed: str) -> bool:
    """Whether some words are the user's own, and stand for a line that is printed otherwise."""
    if " " not in phrase or not prints(report, phrase) or prints(printed, phrase):
        return False
    return any(are_alike(phrase, line) for line in printed.split("\n"))
