"""What a small model does to a file unasked, and how to see or undo it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from coding_agent.agent.guided.intent import Intent
from coding_agent.code.edit.document import Document, Splice
from coding_agent.code.grammars import whole_name
from coding_agent.code.index.words import is_spoken_of, words
from coding_agent.code.names import undefined_names
from coding_agent.code.outline import Unit
from coding_agent.code.syntax import new_syntax_errors
from coding_agent.code.validate.losses import redefinitions
from coding_agent.workspace.diffs import line_changes

_ABOUT_THE_TEXT = re.compile(r"comment|doc|expla|space|blank|line|format|style|pep|head|note|todo", re.IGNORECASE)
_ABOUT_SPACING = re.compile(r"spac|blank|format|style|pep|\b(?:empty |new ?|a )line", re.IGNORECASE)
_VALUE = re.compile(r"""\b(?:\d[\d_.]*|[Tt]rue|[Ff]alse)\b|"[^"\n]*"|\s""")
_ASSIGNED = re.compile(r"(\w+) = ")


def own_part(code: str, file: Document, paths: Sequence[str]) -> str:
    """A reply's text for one file. A small model heads it with the file's name, and may add others in the same way."""
    parts: dict[str, list[str]] = {file.path: []}
    lines = parts[file.path]
    for line in code.split("\n"):
        named = re.sub(r"^(?:#|//|--) |:$", "", line)
        is_a_heading = line != named and named in (file.path, *paths) and line not in file.lines
        if is_a_heading and file.is_code:
            lines = parts.setdefault(named, [])
        else:
            lines.append(line)
    return "\n".join(parts[file.path]).strip("\n")


def with_its_spacing(old: Document, new: Document, request: str) -> Document:
    """Put back the lines in which only blank lines or trailing spaces differ."""
    if _ABOUT_SPACING.search(request):
        return new
    splices: list[Splice] = []
    for _, i, i_end, j, j_end in line_changes(old.lines, new.lines):
        if _unspaced(old.lines[i:i_end]) == _unspaced(new.lines[j:j_end]):
            splices.append((j + 1, j_end, old.lines[i:i_end]))
    return new.spliced(splices)


def with_unswept_lines(old: Document, new: Document, word: str) -> Document:
    """Put back the changed or dropped lines that never had the word, unless the others now depend on the change."""
    swept = [line for line in old.lines if word.lower() in line.lower()]
    results = {name for line in swept for name in _ASSIGNED.findall(line)}  # Their uses may have to follow.
    for was, first, last in reversed(list(_replacements(old, new))):
        if any(line in swept for line in was) or results.intersection(re.findall(r"\w+", " ".join(was))):
            continue
        restored = new.spliced([(first, last, was)])
        is_worse = set(undefined_names(restored)) - set(undefined_names(new)) - set(undefined_names(old))
        if not is_worse and not new_syntax_errors(new.path, new.text, restored.text):
            new = restored
    return new


def _replacements(old: Document, new: Document) -> Iterator[tuple[list[str], int, int]]:
    """Old lines, with the first and last of those in their place. They come one by one where they pair up."""
    for tag, i, i_end, j, j_end in line_changes(old.lines, new.lines):
        if tag == "replace" and i_end - i == j_end - j:
            yield from (([line], number, number) for number, line in enumerate(old.lines[i:i_end], j + 1))
        elif tag == "replace" or (tag == "delete" and not _has_moved(old, new, old.lines[i:i_end])):
            yield old.lines[i:i_end], j + 1, j_end


def _has_moved(old: Document, new: Document, lines: list[str]) -> bool:
    before, after = Counter(map(str.strip, old.lines)), Counter(map(str.strip, new.lines))
    return all(after[line] >= before[line] for line in map(str.strip, lines) if line)


def _unspaced(lines: list[str]) -> list[str]:
    return [line.rstrip() for line in lines if line.strip()]


def differs_only_in_values(old: Document, new: Document) -> bool:
    """Whether a file has gained no logic: it is no code, or only its numbers, strings and booleans have changed."""
    return not old.is_code or _VALUE.sub("", " ".join(old.tokens)) == _VALUE.sub("", " ".join(new.tokens))


def lacks_definitions(old: Document, new: Document) -> bool:
    return any(not new.named(unit.name) for unit in old.definitions)


def has_rewritten(function: Unit, old: Document, new: Document) -> bool:
    """Whether a function has a new version that parses and is whole. A small model may stop after the changed line."""
    now = new.named(function.name)
    only_adds = all(old.text_of(unit) in new.text for unit in old.functions)
    if now is None or only_adds or new_syntax_errors(old.path, old.text, new.text):
        return False
    statements = [line for line in old.text_of(function).split("\n") if re.search(r"\w", line)]
    return len(new.code_lines(now)) >= len(old.code_lines(function)) or statements[-1] in new.text_of(now)


def with_one_definition_each(old: Document, new: Document, intent: Intent) -> Document:
    """A small model appends its corrected function to the file. In Python that hides the first, which can go."""
    splices: list[Splice] = []
    for first, *later in redefinitions(old, new):
        if intent.only_adds and not is_spoken_of(first.name, intent.wanted):  # Another function of the same name.
            continue
        splices.append((first.first, first.last, new.text_of(later[-1]).split("\n")))
        splices += [_removal(version, old, new) for version in later]
    if not splices:
        return new
    merged = new.spliced(splices)
    return new if set(undefined_names(merged)) - set(undefined_names(new)) else merged


def _removal(function: Unit, old: Document, new: Document) -> Splice:
    """The comment above a function goes with it, unless that is the user's."""
    comment = new.lines[new.start_of_comment(function.first) - 1 : function.first - 1]
    if any(line in old.lines for line in comment):
        return function.first, function.last, []
    return new.removal(function.first, function.last)


def with_its_old_name(old: Document, new: Document, request: str) -> Document:
    """A small model renames the function that it changes, unasked, which would break every caller."""
    lost = [unit for unit in old.functions if not new.named(unit.name)]
    gained = [unit for unit in new.functions if not old.named(unit.name)]
    if len(lost) != 1 or len(gained) != 1 or _is_meant(gained[0].short_name, request):
        return new
    return Document(new.path, re.sub(whole_name(gained[0].short_name), lost[0].short_name, new.text))


def _is_meant(name: str, request: str) -> bool:
    """Whether the language or the request gives a name. A plain word in the request may only be its subject."""
    if name.startswith("__"):
        return True
    if words(name) != name.lower():
        return is_spoken_of(name, request)
    return re.search(rf"""(?:[`'"]|\b(?:to|named|called|it|name) ){name}\b|\b{name}\(""", request) is not None


def is_a_copy(old: Document, new: Document, intent: Intent) -> bool:
    """Whether a model that was to alter what the code does has only explained it, or trimmed its spaces."""
    if intent.kind not in ("change", "fix") or not old.is_code or old.tokens != new.tokens:
        return False
    if _ABOUT_THE_TEXT.search(intent.text):
        return False
    return set(_unspaced(old.lines)) <= set(_unspaced(new.lines))
