"""Drafting a file that we have no grammar for: a manifest, a page, a migration, documentation."""

import difflib
import re

from coding_agent.agent.guided.draft.keeping import spare_the_exception
from coding_agent.agent.guided.draft.writer import LONGEST_REWRITE, ROOM_TO_GROW, Writer
from coding_agent.agent.guided.locate.usage import documented_commands
from coding_agent.agent.guided.locate.views import code_for, is_program, listing, readable
from coding_agent.agent.guided.model import CodeForm, fence_for
from coding_agent.agent.guided.understand.intent import stems
from coding_agent.code.edit.document import Document, Splice
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs
from coding_agent.code.languages import run_command
from coding_agent.code.outline import Unit
from coding_agent.workspace.diffs import line_changes

_LONGEST_NEW_FILE = 700
_LONGEST_NEW_DOCS = 220
_LONGEST_DOCS_ENTRY = 70
_LONGEST_LIST = 60  # A model never knows when a list of names is complete.
_LISTS = ("ignore", "requirements.txt")
_RUNS_THE_PROGRAM = re.compile(r"(?:Docker|Container|Make|Proc)file$|compose\.ya?ml$|\.(?:sh|service)$")
_ELLIPSIS = re.compile(r"\W*\.\.\.")


async def draft_text(writer: Writer) -> Patch:
    file = writer.file
    if not writer.patch.original(file.path).text.strip():
        if writer.step.note:
            writer.turn.model.thread = []  # With its first draft in sight, it would write that again.
        return await _new(writer)
    if writer.step.only("docs") and "change" in file.path.lower() and (entry := re.search(r"^[-*] ", file.text, re.M)):
        return await _changelog_entry(writer, entry)
    is_additive = writer.step.only("add", "feature", "create", "docs")
    if is_additive and (file.path.endswith(_LISTS) or (writer.step.note and is_docs(file.path))):
        return await _appended(writer)
    passage = file.whole if writer.tokens(file.text) <= LONGEST_REWRITE else _likeliest_passage(writer)
    old, is_entry = file.text_of(passage), writer.step.only("docs") and not writer.turn.intent.is_single
    what = f"the new {file.path}" if passage == file.whole else "these lines again, with the change"
    entry_order = "Add one short entry for this, like the others. " if is_entry else ""
    order = f"Write {what}. {entry_order}Keep the rest as it is."
    if made := [path for path in writer.patch.changed if writer.patch.is_new(path) and not is_entry]:
        order += f" Refer to {made[0]} by its full name."
    tokens = writer.tokens(old) + (_LONGEST_DOCS_ENTRY if is_entry else ROOM_TO_GROW)
    written = await writer.write(old, order, CodeForm(file.language, tokens, fence=_fence(file)))
    lines = _complete(written.code, written.cut_off).split("\n")
    new = file.spliced(_splices(writer, passage, lines, written.cut_off or is_entry))
    return writer.patch.having(spare_the_exception(writer, new))


async def _appended(writer: Writer) -> Patch:
    """For a list, and for prose that the model has only copied. Shown the old lines, it would copy them again."""
    file, is_list = writer.file, writer.file.path.endswith(_LISTS)
    form = CodeForm(file.language, _LONGEST_LIST if is_list else _LONGEST_NEW_DOCS, fence=_fence(file))
    written = await writer.write("", f"Write only the lines to add to {file.path}.", form)
    lines = _complete(written.code, written.cut_off).split("\n")
    new = [line for line in dict.fromkeys(lines) if line and line not in file.lines]
    return writer.patch.having(file.with_lines(file.lines + (new if is_list or not new else ["", *lines])))


async def _changelog_entry(writer: Writer, newest: re.Match[str]) -> Patch:
    file, above = writer.file, writer.file.text[: newest.start()]
    form = CodeForm(file.language, _LONGEST_DOCS_ENTRY, newest[0].strip(), ("\n",))
    written = await writer.write("", "Write one line for the changelog, about this change.", form)
    entry = written.code.partition("\n")[0]
    return writer.patch.having(file.spliced([(above.count("\n") + 1, above.count("\n"), [entry])]))


async def _new(writer: Writer) -> Patch:
    file, is_prose = writer.file, is_docs(writer.file.path)
    beside = []
    if writer.leads.files and not writer.turn.model.has_seen("The project's files"):
        beside.append(listing(writer.leads.files))
    if is_prose and not writer.patch.changed:
        beside.append(code_for(writer.turn, writer.leads)[0])
    if _RUNS_THE_PROGRAM.search(file.path):
        beside += _how_it_runs(writer)
    longest = _LONGEST_NEW_DOCS if is_prose else _LONGEST_LIST if file.path.endswith(_LISTS) else _LONGEST_NEW_FILE
    form = CodeForm(file.language, longest, fence=_fence(file))
    order = f"Write {file.path}. Keep it {'to a few lines' if is_prose else 'short'}."
    written = await writer.write("", order, form, tuple(beside))
    text = _complete(written.code, written.cut_off)
    if not text.strip():
        return writer.patch
    return writer.patch.having(Document(_where_it_works(file.path, text), f"{text}\n"))


def _how_it_runs(writer: Writer) -> list[str]:
    files = writer.leads.files
    programs = list(filter(is_program, readable(writer.patch, files if writer.leads.is_small else [])))
    commands = [*documented_commands(writer.patch, files, programs), *(run_command(one.path) for one in programs)]
    return [f"The program is run like this:\n`{command}`" for command in commands[:1] if command]


def _where_it_works(path: str, text: str) -> str:
    """GitHub reads a workflow from one folder only, and a small model forgets which."""
    is_workflow = path.endswith((".yml", ".yaml")) and re.search(r"^jobs:\n(?s:.*)runs-on:", text, re.MULTILINE)
    return f".github/workflows/{path.rpartition('/')[2]}" if is_workflow else path


def _fence(file: Document) -> str:
    return fence_for(f"{file.text}\n```" if is_docs(file.path) else file.text)


def _complete(text: str, cut_off: bool) -> str:
    """Without the paragraph that was cut off, and without a fence of the reply's own that is left over."""
    if cut_off:
        text = text.rpartition("\n\n")[0] if "\n\n" in text[len(text) // 2 :] else text.rpartition("\n")[0]
    fences = list(re.finditer(r"^```.*", text, re.MULTILINE))
    if len(fences) % 2:
        text = text[: fences[-1].start()] if fences[-1][0] == "```" or cut_off else f"{text}\n```"
    return re.sub(r"\n+#+ .*\Z", "", text.rstrip()) if cut_off else text.rstrip()


def _likeliest_passage(writer: Writer) -> Unit:
    if writer.step.line:
        return writer.file.unit_at(writer.step.line)
    headings = "usage commands options unreleased" if writer.step.has("docs") else ""
    wanted = stems(writer.turn.intent.wanted) | stems(headings)
    return max(writer.file.units, key=lambda unit: len(wanted & stems(writer.file.text_of(unit))))


def _splices(writer: Writer, passage: Unit, new: list[str], only_adds: bool) -> list[Splice]:
    """An old line goes only if the draft has another in its place, or the request is to remove it."""
    old, start = writer.file.text_of(passage).split("\n"), passage.first
    keys, new_keys = ([line.strip() for line in lines] for lines in (old, new))
    is_additive = writer.step.only("add", "feature", "create", "docs")
    if is_additive and not set(filter(None, keys)) & set(new_keys) and not _is_alike(old, new):
        return [(passage.last + 1, passage.last, new)]
    splices: list[Splice] = []
    for tag, i, i_end, j, j_end in line_changes(keys, new_keys):
        written = [line for line in new[j:j_end] if not _ELLIPSIS.match(line)]
        is_meant = (
            not only_adds
            and writer.step.has("remove", "refactor", "move", "change")
            and all(map(writer.turn.intent.speaks_of, filter(stems, old[i:i_end])))
        )
        if tag == "equal" or (only_adds and not writer.turn.intent.speaks_of("\n".join(written))):
            continue
        if only_adds and not _is_alike(old[i:i_end], written):
            splices.append((start + i_end, start + i_end - 1, written))
        elif is_meant or (not is_additive and len(written) >= sum(map(bool, keys[i:i_end]))):
            splices.append((start + i, start + i_end - 1, written))
        elif written:  # The draft has skipped some lines. Its own replace the ones that they are like.
            kept = [line for line in old[i:i_end] if not any(_is_alike([line], [one]) for one in written)]
            splices.append((start + i, start + i_end - 1, kept + written if is_additive else written + kept))
    return splices


def _is_alike(old: list[str], new: list[str]) -> bool:
    return bool(old) and difflib.SequenceMatcher(None, "".join(old), "".join(new), autojunk=False).ratio() > 0.7
