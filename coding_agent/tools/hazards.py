"""Edits that would be reported as a success and be wrong. They are judged by the shape of their diff."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from coding_agent.code.syntax import DATA_SUFFIXES, new_syntax_errors
from coding_agent.core.actions import Edit, FileChange
from coding_agent.core.errors import ToolError
from coding_agent.guard.masks import HIDDEN, MASK
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.diffs import changed_part, line_changes
from coding_agent.workspace.editing.file_names import junk_name, twin_of
from coding_agent.workspace.editing.omissions import omission_comment
from coding_agent.workspace.encoding import readable_text
from coding_agent.workspace.text import TextFile, lines_of

_PROSE = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc", ".tex")
_TABLES = (".tsv", ".csv", ".txt", ".dat")
_DOUBLE_ESCAPED = "the text has \\n as two characters where it needs real line breaks."

_CALL_MARKUP = re.compile(
    r"^\s*(<(parameter|function)=\S*>|<(\w+:)?(parameter|invoke) name=\"(path|content|cmd|\w+_(str|file))\">"
    r"|<(tool_call|arg_key|arg_value)>|\[TOOL_CALLS\]|\*\*\* (Begin|End) Patch|<{7} SEARCH|>{7} REPLACE"
    r"|\[output cut here)|<[|｜][\w▁]+[|｜]>\s*$"
)
_CLOSING_TAG = re.compile(r"</([\w:]+)>\s*$")
_CALL_TAGS = re.compile(
    r"(\w+:)?(parameter|function(_calls)?|invoke|think|content|file|code|\w+_(call|value|str|file|text))"
)
_NUMBERED = re.compile(r" *(\d{1,6})(\t|→|\| )")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`|\b[A-Za-z]:\\\S*""")
_ESCAPED_BREAK = re.compile(r"(?<![\s\\])\\n")


def with_secrets_restored(edit: Edit, paths: PathPolicy) -> Edit:
    """Put each value back for the mask that a model has copied.

    A secret stays in the file that had it, or moves with that file, or goes into a secret file such as a new `.env`.
    Anywhere else, as in `.env.example`, it would leak.
    """
    leaving = "\n".join(readable_text(change.before or b"") for change in edit.changes if change.deletes)
    return replace(edit, changes=tuple(_restored(change, leaving, paths) for change in edit.changes))


def _restored(change: FileChange, leaving: str, paths: PathPolicy) -> FileChange:
    old, new = (TextFile(change.path, content or b"") for content in (change.before, change.after))
    masks = [mask for mask in MASK.finditer(new.text) if mask[0] == HIDDEN or mask[0] not in old.text]
    if not masks:
        return change
    secrets = paths.secrets
    secrets.scan(old.text, paths.display(change.path))
    source = None if paths.is_secret(change.path) else f"{old.text}\n{leaving}"
    ranges = [(*mask.span(), secrets.unmask(mask[0], source)) for mask in masks]
    restored = TextFile(change.path, new.replace(ranges).after or b"")
    unresolved = Counter(MASK.findall(restored.text)) - Counter(MASK.findall(old.text))
    for mask in unresolved:
        if secrets.unmask(mask, None) != mask:
            raise ToolError(
                f"Not written: {mask} stands for a secret from elsewhere. Have the code read it from a variable, "
                "or write a placeholder."
            )
        if secrets.values_in(old.text) - secrets.values_in(restored.text):
            raise ToolError(
                f"Not written: {mask} would replace a real secret. Read the file again, and copy each mask in full."
            )
    return FileChange.whole(change.path, change.before, restored.content, change.mode)


@dataclass(frozen=True)
class Inspection:
    paths: PathPolicy
    change: FileChange
    leaving: frozenset[Path]  # The files that the same edit deletes.

    def hazards(self) -> Iterator[str]:
        """Each says what is wrong and what to do, the likeliest cause first."""
        if self.change.before is None:
            yield from self._in_name()
        yield from self._in_form()
        if mask := MASK.search("\n".join(self._added)):
            yield f"{mask[0]} only stands for a hidden value. Use str_replace on the text around it."
        if comment := omission_comment(self._old.text, self._new.text, prose=self._suffix in _PROSE):
            yield f"`{comment}` would replace real code. Write it all out, or replace a smaller part."
        if self._suffix in DATA_SUFFIXES and (errors := self._errors(self._new.text)):
            yield f"{self._name} would no longer parse ({errors[0]}). Fix the new text."

    def _in_name(self) -> Iterator[str]:
        if junk := junk_name(self.change.path):
            yield f"the name {junk!r} holds markup or stray characters. Give the plain path."
        if twin := twin_of(self.change.path, self.paths.root, self.leaving):
            yield f"{self._name} would be new, but {self.paths.display(twin)} exists. Use that path if you meant it."

    def _in_form(self) -> Iterator[str]:
        if markup := leaked_markup(self._added, self._new.text):
            yield f"`{markup}` is markup of a tool call. Send only the file's own text."
        for block in self._blocks:
            if is_fenced(block) and self._suffix not in _PROSE and "```" not in self._old.text:
                yield "the text is wrapped in a Markdown fence. Send only the file's own text."
            if is_numbered(block) and self._suffix not in _TABLES:
                yield "the lines start with line numbers. Send only the file's own text."
            if len(block) == 1 and "\\n" in block[0] and self._suffix != ".tex" and self._is_escaped(block[0]):
                yield _DOUBLE_ESCAPED

    def _is_escaped(self, line: str) -> bool:
        if is_double_escaped(line, is_whole_file=len(self._new.lines) == 1):
            return True
        unescaped = line.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"')
        return bool(self._errors(self._new.text)) and not self._errors(self._new.text.replace(line, unescaped))

    def _errors(self, text: str) -> list[str]:
        return new_syntax_errors(self._name, self._old.text, text)

    @cached_property
    def _blocks(self) -> list[list[str]]:
        """Each run of lines that the edit writes."""
        old, new = self._changed_lines
        return [new[j:j_end] for tag, _, _, j, j_end in line_changes(old, new) if tag in ("insert", "replace")]

    @cached_property
    def _added(self) -> list[str]:
        old, new = self._changed_lines
        kept = set(old)
        return [line for line in new if line not in kept]

    @cached_property
    def _changed_lines(self) -> tuple[list[str], list[str]]:
        old, new, _ = changed_part(self._old.text, self._new.text)
        return lines_of(old), lines_of(new)

    @cached_property
    def _old(self) -> TextFile:
        return TextFile(self.change.path, self.change.before or b"")

    @cached_property
    def _new(self) -> TextFile:
        return TextFile(self.change.path, self.change.after or b"")

    @property
    def _name(self) -> str:
        return self.paths.display(self.change.path)

    @property
    def _suffix(self) -> str:
        return self.change.path.suffix.lower()


def leaked_markup(added: Sequence[str], text: str) -> str | None:
    """A line that opens or closes a tool call. In XML, the same closing tag has an opening one."""
    for line in (line[-500:] for line in added):
        closing = _CLOSING_TAG.search(line)
        if _CALL_MARKUP.search(line) or (closing and _CALL_TAGS.fullmatch(closing[1]) and f"<{closing[1]}" not in text):
            return line.strip()[-60:]
    return None


def is_fenced(lines: Sequence[str]) -> bool:
    written = [line.strip() for line in lines if line.strip()]
    return len(written) > 2 and written[0].startswith("```") and written[-1] == "```"


def is_numbered(lines: Sequence[str]) -> bool:
    numbers = [int(found[1]) if (found := _NUMBERED.match(line)) else -1 for line in lines]
    return len(numbers) > 2 and numbers[0] > 0 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def is_double_escaped(line: str, is_whole_file: bool) -> bool:
    """Whether a line is really several. A `\\n` in a string or a Windows path is meant as it stands."""
    breaks = len(_ESCAPED_BREAK.findall(_QUOTED.sub("_", line.replace('\\"', '"'))))
    if breaks > 1:
        return " " in line or line.endswith("\\n")
    is_comment = line.lstrip().startswith(("#", "//", "--"))
    return breaks == 1 and is_whole_file and is_comment
