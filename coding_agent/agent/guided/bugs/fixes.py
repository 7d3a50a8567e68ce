"""Possible fixes for one function: the model's new line, and its new version."""

import re
from collections.abc import AsyncIterator, Sequence

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.bugs.values import values_in
from coding_agent.agent.guided.locate.views import readable, shown
from coding_agent.agent.guided.model import CodeForm, fenced
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.excerpts import Excerpt
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.patch import Patch
from coding_agent.code.outline import Unit

MAX_README = 600  # Characters.
MAX_CONSTANT = 600
MAX_SENTENCE_TOKENS = 50
MAX_LINE_TOKENS = 50
ROOM_TO_GROW = 80  # Tokens.

_ORDER = "Say what is wrong in one sentence, then give the corrected function."
_CODE_AND_HEADINGS = re.compile(r"^```.*?^```|^(?:    |#)[^\n]*", re.MULTILINE | re.DOTALL)


async def fixes_by_the_model(turn: Turn, function: Unit, calls: Sequence[str]) -> AsyncIterator[Patch]:
    """`calls` has the function's variables, for each time that the command ran it."""
    excerpt = Excerpt(turn.untouched.document(function.path), function)
    prompt = _prompt(turn, excerpt, calls)
    for rewrite in (_with_a_new_line, _with_a_new_version):
        fixed = await rewrite(turn, excerpt, prompt)
        if fixed.tokens != excerpt.document.tokens:
            yield await with_imports(turn.untouched.with_files(fixed), fixed.path)


def _prompt(turn: Turn, excerpt: Excerpt, calls: Sequence[str]) -> str:
    """What all functions share comes first, so that the server reads it once."""
    file, report = excerpt.document, f"Bug report: {turn.intent.wanted}"
    code = shown(file, "\n\n".join([*map(file.text_of, _constants_of(excerpt)), excerpt.text]))
    order = f"The bug is in `{excerpt.unit.short_name}`. {_ORDER}"
    reported = max(calls, key=lambda call: (len(values_in(call) & values_in(report)), len(call)), default="")
    variables = f"Its variables in the faulty run:\n{fenced(reported)}" if reported else ""
    return "\n\n".join(filter(None, [readme_prose(turn), report, code, variables, order]))


def readme_prose(turn: Turn) -> str:
    """It often has the rule that the code breaks."""
    readme = "".join(one.text for one in readable(turn.untouched, ["README.md"]))
    return clip(re.sub(r"\n{3,}", "\n\n", _CODE_AND_HEADINGS.sub("", readme)).strip(), MAX_README)


async def _with_a_new_line(turn: Turn, excerpt: Excerpt, prompt: str) -> Document:
    """Asked for a whole function, a small model copies a slip of one character."""
    file = excerpt.document
    wrong = await _quote(turn, prompt, "The wrong line is `")
    shown_lines = [number for unit in (excerpt.unit, *_constants_of(excerpt)) for number in file.code_lines(unit)]
    number = next((number for number in shown_lines if wrong in file.lines[number - 1]), None)
    if not wrong or number is None:
        return file
    right = await _quote(turn, prompt, f"The wrong line is `{wrong}`. It should be `")
    return file.spliced([(number, number, [file.lines[number - 1].replace(wrong, right, 1)])])


async def _quote(turn: Turn, prompt: str, opening: str) -> str:
    said = await turn.model.say(prompt, MAX_LINE_TOKENS, opening, ("\n", "`"))
    return said.removeprefix(opening)


async def _with_a_new_version(turn: Turn, excerpt: Excerpt, prompt: str) -> Document:
    file, function = excerpt.document, excerpt.unit
    diagnosis = await turn.model.say(prompt, MAX_SENTENCE_TOKENS, "The bug is that", ("\n", ". "))
    signature = file.text_of(file.line_range(function.first, file.name_line(function)))
    stop = ("\n\n\n", f"\n{file.indent(function)}def ", "\n#", "\n//", "\nprint", "\nconsole")
    max_tokens = turn.budget.tokens(excerpt.text) + ROOM_TO_GROW
    form = CodeForm(file.language, max_tokens, f"{excerpt.head}{signature}\n", stop, lead=diagnosis)
    written = await turn.model.write(prompt, form)
    return file if written.cut_off else excerpt.replaced(written.code)


def _constants_of(excerpt: Excerpt) -> list[Unit]:
    file = excerpt.document
    used = set(re.findall(r"\w+", excerpt.text))
    constants = [unit for unit in file.definitions if unit.kind == "constant" and unit.short_name in used]
    return [unit for unit in constants if len(file.text_of(unit)) <= MAX_CONSTANT]
