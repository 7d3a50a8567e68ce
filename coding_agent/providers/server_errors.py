"""The failures that the agent can work around, in the words of the servers that we know."""

import re

from coding_agent.core.errors import ContextOverflow, MalformedCall, ProviderError, ToolsUnsupported

MALFORMED = re.compile(
    r"error parsing tool call|XML syntax error|failed to parse JSON|empty function name|invalid tool call"
    r"|^tool '.*' not found|^invalid character |unexpected end of JSON input|^json: cannot unmarshal"
    r"|^expected element type|failed to parse (\S+ )?(tool call|XML|input at pos)|failed to call a function"
    r"|does not match the expected \S+ format",
    re.IGNORECASE,
)
OVERFLOW = re.compile(
    r"(exceed|longer than|greater than).*context[ _](length|size|window|limit)|maximum context length"
    r"|context (size|length).*exceeded|prompt is too long|context the overflows|reached context length"
    r"|no user query found in messages",  # The server dropped the task to make the prompt fit.
    re.IGNORECASE | re.DOTALL,
)
# Servers give these status 500 too, though the same request would only fail again.
LASTING = re.compile(
    r"not support|unsupported|jinja|template: |invalid (request|value|argument)|failed to process inputs|\bimage\b",
    re.IGNORECASE,
)
NO_TOOLS = re.compile(r"does not support tools|--enable-auto-tool-choice|requires --jinja")
OUT_OF_TURN = re.compile(r"roles must alternate|role 'user' after role 'tool'", re.IGNORECASE)


class RolesMustAlternate(ProviderError):
    """The model's template refuses the order of the messages."""


def tidy(text: str) -> str:
    """A server's message, fit to stand inside a sentence of ours."""
    return text.strip()[:600].rstrip(".")


def recoverable(text: str) -> ProviderError | None:
    # A parser's message quotes the model's words, which could look like any other error.
    if MALFORMED.search(text):
        return MalformedCall(text)
    if OVERFLOW.search(text):
        return ContextOverflow(f"The request does not fit the model's window: {text}.")
    if NO_TOOLS.search(text):
        return ToolsUnsupported(f"{text}. Use --tool-calls guided.")
    if OUT_OF_TURN.search(text):
        return RolesMustAlternate(f"The model's template refuses the conversation: {text}. Start a new one.")
    return None
