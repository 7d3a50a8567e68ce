"""Adding a field beside the others. The model writes only its value: given the file, it adds the whole feature."""

from coding_agent.agent.guided.draft.brief import Brief
from coding_agent.agent.guided.model import CodeForm
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.entries import Gap, MissingField, gap_for_an_argument, gap_for_an_entry, with_shorthand
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.patch import Patch
from coding_agent.code.syntax import new_syntax_errors

MAX_VALUE_TOKENS = 40
MAX_SHOWN = 1500  # Characters before the gap.


async def add_field(brief: Brief, patch: Patch, missing: MissingField, seed: int) -> Patch | None:
    """None if code finds no place for it."""
    old = patch.document(missing.path)
    new = with_shorthand(old, missing) or await _filled(brief, old, gap_for_an_entry(old, missing), missing, seed)
    owner = old.named(missing.owner)
    if new and owner and owner.kind == "class" and old.is_python:
        new = _with_a_default(new, missing)
        new = await _filled(brief, new, gap_for_an_argument(new, owner.name, missing.name), missing, seed)
    if new is None or new_syntax_errors(old.path, old.text, new.text):
        return None
    return await with_imports(patch.with_files(new), new.path)


async def _filled(brief: Brief, file: Document, gap: Gap | None, missing: MissingField, seed: int) -> Document | None:
    if gap is None:
        return None
    if file.is_code:  # Given the user's words, it would write their figure here.
        prompt = f"The input has a new field `{missing.name}`. Read it in {file.path}, in the same way as the others."
    else:
        prompt = brief.prompt_with([], file.path, f"Add `{missing.name}` to {file.path}.")
    opening = gap.before[-MAX_SHOWN:].lstrip("\n")
    written = await brief.turn.model.write(prompt, CodeForm(file.language, MAX_VALUE_TOKENS, opening, ("\n",)), seed)
    if written.cut_off or not written.code.startswith(opening):
        return None
    text = gap.filled(written.code.removeprefix(opening))
    return Document(file.path, text) if text else None


def _with_a_default(file: Document, missing: MissingField) -> Document:
    """The callers that do not know of a new field then need no change."""
    for number, line in enumerate(file.lines, 1):
        is_the_field = line.lstrip().startswith(f"{missing.name}:") and file.unit_at(number).name == missing.owner
        if is_the_field and "=" not in line:
            return file.spliced([(number, number, [f"{line} = None"])])
    return file
