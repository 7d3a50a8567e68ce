"""The few lines of a command's output that a person wants to see: what went wrong, and how it was summed up."""

import re

MAX_UNCUT_LINES = 6
MAX_ERROR_LINES = 8
MAX_SUMMARY_LINES = 3
LAST_LINES = 4
SEARCHED_LENGTH = 300

# Left to `re` to compile when first used, which keeps that out of the start.
_ERROR = r"""(?x)
        ^E\ \ +(?!\+\ +(?:where|and)\ |\ )  # pytest, less how it worked out each value.
      | ^\s*(?:FAIL(?:ED)?|ERROR|not\ ok|---\ FAIL|[✖✕●×])[\s:]
      | ^\s*(?:Expected|Received|expected|actual|left|right)\b[^:]{,20}:
      | ^\s*[\w.]*(?:Error|Exception)(?:\ \[\w+\])?(?::|$)
      | (?i:\b(?:error|fatal|panic)(?:\[\w+\]|\ TS\d+)?:\ (?![|>]-?$))
      | \bpanicked\ at\b | \bnpm\ (?:ERR!|error)\ [A-Z]
      | ^\S+\.\w+:\d+(?::\d+)?:\ (?!in\ |\w*[Ww]arning|$)  # A compiler's or a linter's finding.
      | ^\s+\d+:\d+\s+error\s
      | :\ (?:command\ )?not\ found | No\ such\ file | Permission\ denied | No\ module\ named
"""
_SUMMARY = (
    r"\b\d+ (?:passed|failed|passing|failing|errors?|problems?)\b"
    r"|^[#ℹ] (?:pass|fail) [1-9]|^Ran \d+ tests?|^OK\b|^FAILED \("
)
_STACK_FRAME = r"\s+at "
_RULE = r"^[=_-]{4,} (.*?) [=_-]{4,}$"


def excerpt(output: str, failed: bool) -> tuple[list[str], int]:
    """Return the lines to show, in order, and how many others there are. Blank lines do not count."""
    lines = [line.rstrip() for line in output.splitlines() if line.strip()]
    summary = _matching(_SUMMARY, lines)[-MAX_SUMMARY_LINES:]
    if len(lines) <= MAX_UNCUT_LINES and (failed or not summary):
        return lines, 0
    errors = _matching(_ERROR, lines)[:MAX_ERROR_LINES] if failed else []
    chosen = {*errors, *summary}
    if not summary or (failed and not errors):
        last = range(len(lines) - LAST_LINES, len(lines))
        chosen.update(index for index in last if not errors or not re.match(_STACK_FRAME, lines[index]))
    return [re.sub(_RULE, r"\1", lines[index]) for index in sorted(chosen)], len(lines) - len(chosen)


def _matching(pattern: str, lines: list[str]) -> list[int]:
    """The indexes of the lines that match, without repeats of a line."""
    first: dict[str, int] = {}
    for index, line in enumerate(lines):
        if re.search(pattern, line[:SEARCHED_LENGTH]):
            first.setdefault(line.strip(), index)
    return list(first.values())
