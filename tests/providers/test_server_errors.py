import pytest

from coding_agent.core.errors import ContextOverflow, MalformedCall
from coding_agent.providers.server_errors import recoverable


@pytest.mark.parametrize(
    "text",
    [
        "the input length exceeds the context length",
        '{"error":{"message":"request (302 tokens) exceeds the available context size (256 tokens)"}}',
        "input length (9 tokens) exceeds the model's maximum context length (8 tokens)",
        "the prompt is longer than the context length currently available to the model",
        "This model's maximum context length is 8192 tokens. However, you requested 9000",
        "Your input exceeds the context window of this model",
        "prompt is too long: 210000 tokens > 200000 maximum",
        "input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000",
        "Context size has been exceeded",
        "no user query found in messages",
    ],
)
def test_overflow_in_each_wording(text):
    assert isinstance(recoverable(text), ContextOverflow)


@pytest.mark.parametrize(
    "text",
    [
        "error parsing tool call: raw='it exceeds the context length', err=invalid character",
        "XML syntax error on line 3: element <parameter> closed by </function>",
        "failed to parse JSON: unexpected end of JSON input",
        "empty function name",
        "tool 'teleport' not found",
        "invalid character '\\n' in string literal",
        'llama-server returned invalid tool call arguments for "x": EOF',
    ],
)
def test_parser_failures_in_each_wording(text):
    assert isinstance(recoverable(text), MalformedCall)


@pytest.mark.parametrize("text", ["context canceled", "context deadline exceeded", "model 'x' not found"])
def test_other_errors_are_neither(text):
    assert recoverable(text) is None
