"""Spotting what belongs to a model's reply, or to what it was shown, in the text of a file."""

import re
from collections.abc import Sequence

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
