"""Telling from a command's output why it failed."""

import re

from coding_agent.agent.guided.verify.trials import Output

# Faults of the code itself, whatever its input was. A usage error or a missing file is none.
CRASH = re.compile(
    r"^.*(?:\b(?:Name|Import|ModuleNotFound|Syntax|Attribute|Reference|UnboundLocal|NoMethod|Load|Key)Error\b"
    r"|TypeError: (?!Cannot read|.*(?:None|undefined))|Fatal error|Cannot find module"
    r"|\.go:\d+:\d+: |\.java:\d+: error|error TS\d+|^error\[).*",
    re.MULTILINE,
)
_ERROR = re.compile(r"^\[?\w*Error\b.*", re.MULTILINE)  # Node.js does not print it last.
# What the sandbox or this machine lacks says nothing about the patch.
MISSING_HERE = re.compile(r"No module named|EOFError|Connection|name resolution|ENOTFOUND|EAI_AGAIN|Read-only|environ")
_UNKNOWN_ARGUMENT = re.compile(r"unrecognized arguments|invalid choice|(?:unknown|no such) (?:option|command)", re.I)
_NO_SUCH_FILE = re.compile(r"no such file", re.IGNORECASE)
_WISH_FOR_AN_ERROR = re.compile(
    r"\b(?:raise|throw|reject|refuse)\b"
    r"|\b(?:should|must|want|like|clear|proper|helpful|better)\b[^.]*(?:error|exception|message|rais|throw|reject|refus)",
    re.IGNORECASE,
)
_WISH_FOR_NONE = re.compile(
    r"(?:\b(?:not?|never|without)|n['’]t)(?: (?:want|raise|throw|raising|throwing|an?|any|\w*error|exception)s?\b)+",
    re.IGNORECASE,
)
_NODE_ERROR = re.compile(r"^(?P<code>.*)\n\s*\^+\n\n(?:Type|Range)Error\b", re.MULTILINE)


def error_in(output: str) -> str:
    error = CRASH.search(output) or _ERROR.search(output)
    return error[0].strip() if error else output.rpartition("\n")[2].strip()


def is_a_new_crash(before: Output | None, after: Output) -> bool:
    if CRASH.search(after.text) and (before is None or error_in(after.text) not in before.text):
        return True
    return before is not None and not before.failed and is_an_accident(after.text)


def is_an_accident(output: str) -> bool:
    """Whether it is a traceback of an error that nobody raised on purpose."""
    if raised := _NODE_ERROR.search(output):
        return "throw" not in raised["code"]
    return "Traceback (most recent call last)" in output and "\n    raise " not in output


def may_be_wanted(before: str, after: str, request: str) -> bool:
    """Whether a request may ask for an error, or names the new one in an output."""
    old, new = (error_in(output).partition(":")[0].rpartition(".")[2] for output in (before, after))
    is_named = new != old and new in re.findall(r"\w+", request)
    return is_named or _WISH_FOR_AN_ERROR.search(_WISH_FOR_NONE.sub("", request)) is not None


def is_surely_unmet(before: Output | None, after: Output) -> bool:
    """Whether the user's example shows that a change does not work. Other errors may be what they asked for."""
    if before is None or _NO_SUCH_FILE.search(after.text):  # The example may name a file that is not there.
        return False
    if is_an_accident(after.text):
        return error_in(before.text) != error_in(after.text)
    is_unknown = _UNKNOWN_ARGUMENT.search(after.text) is not None
    if before == after:
        return is_unknown or after.text.lower().startswith("usage:")
    return is_unknown and _UNKNOWN_ARGUMENT.search(before.text) is not None


def is_a_usage_error(command: str, output: str) -> bool:
    """A program that a model wrote often ends well after it has refused its arguments."""
    return output.lower().startswith(("usage:", "error:", "unknown ", "invalid ")) and "help" not in command
