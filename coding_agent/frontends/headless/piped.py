"""Reading what is piped in."""

import select
import sys

from coding_agent.core.errors import UsageError
from coding_agent.frontends.plain import say
from coding_agent.workspace.encoding import is_binary, readable_text

LARGEST_INPUT = 2_000_000
PATIENCE_SECONDS = 2


def read_piped_input() -> str:
    if sys.stdin.isatty():
        return ""
    if not select.select([sys.stdin], [], [], PATIENCE_SECONDS)[0]:
        say("Waiting for piped input. Pass --no-stdin if there is none.")
    content = sys.stdin.buffer.read(LARGEST_INPUT + 1)
    if len(content) > LARGEST_INPUT:
        raise UsageError(
            f"Piped input is limited to {LARGEST_INPUT:,} bytes. Save it in the project and name the file."
        )
    if is_binary(content):
        raise UsageError("The piped input is not UTF-8 text.")
    return readable_text(content).strip("\r\n")
