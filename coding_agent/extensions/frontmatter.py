"""Reading a Markdown file that may open with YAML between two lines of dashes."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

MAX_FILE_BYTES = 200_000

_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$", re.MULTILINE)
# With its indented lines, and the bracket that may close a list on a line of its own.
_UNQUOTED_VALUE = re.compile(r"^(?P<key>[\w-]+):[ \t]+(?P<value>[^\s|>\"'#].*(\n+[ \t\]}].*)*)", re.MULTILINE)
_NOT_PLAIN = re.compile(r"^[-?,\[\]{}*&!%@`]|:( |$)")


@dataclass(frozen=True)
class MarkdownFile:
    fields: dict[str, str]
    body: str


def read_markdown(file: Path) -> MarkdownFile:
    """Raises a ValueError that says what is wrong with the file."""
    text = _read(file).lstrip()
    if not (opening := _OPENING.match(text)):
        return MarkdownFile({}, text.rstrip())
    if not (closing := _CLOSING.search(text, opening.end())):
        raise ValueError("its front matter has no closing ---")
    return MarkdownFile(_fields(text[opening.end() : closing.start()]), text[closing.end() :].strip())


def _read(file: Path) -> str:
    try:
        if not file.is_file():
            raise ValueError("it is not a file")
        if file.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None
    except OSError as error:
        raise ValueError(f"it cannot be read ({error.strerror})") from None


def _fields(source: str) -> dict[str, str]:
    import yaml

    source = source.replace("\xa0", " ")  # As in text copied from a web page.
    try:
        fields = yaml.load(_UNQUOTED_VALUE.sub(_quoted, source), yaml.BaseLoader) or {}  # Only text, lists and tables.
    except (yaml.YAMLError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ValueError("its front matter is not YAML with `name: value` lines")
    return {key: _text(value) for key, value in fields.items()}


def _quoted(field: re.Match[str]) -> str:
    """Other agents take `description: Use when: ...` and `argument-hint: [a] [b]` for text, as their authors do."""
    value = " ".join(field["value"].split())
    if not _NOT_PLAIN.search(value.partition(" #")[0]):
        return field[0]
    return f"{field['key']}: {json.dumps(value, ensure_ascii=False)}"


def _text(value: object) -> str:
    return value.encode(errors="replace").decode().strip() if isinstance(value, str) else ""
