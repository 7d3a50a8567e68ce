"""Drafting a source file whole: a new one, or one that is small enough to write out again."""

from coding_agent.agent.guided.draft.flags import program_opening
from coding_agent.agent.guided.draft.keeping import keep
from coding_agent.agent.guided.draft.writer import ROOM_TO_GROW, Writer
from coding_agent.agent.guided.locate.records import data_files
from coding_agent.agent.guided.locate.views import is_program
from coding_agent.agent.guided.model import CodeForm, fence_for
from coding_agent.agent.guided.report import some, touched
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.statements import statements
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.languages import language_for

_LONGEST_NEW_FILE = 900
_PROGRAM_STARTS = ("\ndef main(", "\nif __name__", "\nfunction main(")
_MOST_IMPORTS = 20  # Lines.


async def draft_whole(writer: Writer) -> Patch:
    file, code = writer.file, writer.view(writer.file.whole)
    examples = tuple(f"\n{writer.comment('', word)}" for word in ("Example", "Usage", "Test"))
    is_a_library = writer.is_new_library or bool(code and writer.step.later and not is_program(file))
    form = CodeForm(
        file.language,
        max_tokens=writer.tokens(code) + ROOM_TO_GROW if code else _LONGEST_NEW_FILE,
        opening=(program_opening(writer) or _imports(writer))
        if code
        else _argument_reader(writer) or _table_reader(writer),
        stop=(*examples, *_PROGRAM_STARTS) if is_a_library else examples if code else (),
        fence=fence_for(code),
    )
    written = await writer.write(code, _order(writer), form)
    draft = writer.parsed(written)
    return (await keep(writer, draft, not written.cut_off)) if draft else writer.patch


def _order(writer: Writer) -> str:
    step = writer.step
    if step.note:
        return f"Correct {step.path}."
    order = f"Write the new {step.path}." if writer.file.text.strip() else f"Write {step.path}."
    if not step.later:
        return order if step.only("add", "change") else order + _what_to_use(writer)
    return f"{order} Do only what belongs in this file: {', '.join(step.later)} will follow."


def _what_to_use(writer: Writer) -> str:
    """What the earlier steps have added."""
    patch, sentences = writer.patch, []
    for path in (path for path in patch.changed if is_own_code(path) and path != writer.step.path):
        if names := [unit.name for unit in touched(patch, path) if not patch.original(path).named(unit.name)]:
            sentences.append(f" Use {some(names)} from {path}.")
    return "".join(sentences)


def _imports(writer: Writer) -> str:
    """A program's reply opens with these. Otherwise a model writes only a piece of it, and the rest would be lost."""
    file = writer.file
    last = max((one.last for one in statements(file) if one.is_import), default=0)
    if is_program(file) and writer.step.has("feature") and last < _MOST_IMPORTS:
        return writer.view(file.window(1, last))
    return ""


def _argument_reader(writer: Writer) -> str:
    """How a new program opens. Without it, a small model prompts for what was to be an argument."""
    intent, language = writer.turn.intent, language_for(writer.step.path)
    if language is None or writer.is_new_library or writer.step.later:
        return ""
    if intent.flags and writer.file.is_python:
        return "import argparse\n"
    return language.arguments if intent.wants_an_argument else ""


def _table_reader(writer: Writer) -> str:
    """Otherwise a small model reaches for pandas, which the project may well not have."""
    intent, data = writer.turn.intent, data_files(writer.patch, writer.leads)
    reads_a_table = intent.wants_a_program and any(path.endswith(".csv") for path in writer.leads.named_files or data)
    return "import csv\n" if reads_a_table and writer.file.is_python and not intent.names("pandas") else ""
