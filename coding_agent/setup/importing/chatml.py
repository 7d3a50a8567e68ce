"""A template for models that speak ChatML. Ollama gives an import one only if it knows the model's own."""

from dataclasses import dataclass
from pathlib import Path

from coding_agent.core.messages import Json

HEAD_BYTES = 32 << 20  # A GGUF file's vocabulary and chat template come before its weights.
END = "<|im_end|>"

TOOLS = """{{ if .Tools }}

### Tools

You may call these functions:
<tools>
{{ range .Tools }}{{ json .Function }}
{{ end }}</tools>

Write each call like this:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>{{ end }}"""
CALLS = """{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ json .Function.Arguments }}}
</tool_call>{{ end }}"""


@dataclass(frozen=True)
class Traits:
    tools: bool
    smollm3: bool  # It thinks at length unless both its system text and its reply's opening say not to.


def read_traits(files: list[Path]) -> Traits | None:
    """What the model's own Jinja template shows. None if ours would not suit it."""
    text = b""
    for path in files:
        if path.name in ("tokenizer_config.json", "chat_template.jinja") or len(files) == 1:
            with path.open("rb") as file:
                text += file.read(HEAD_BYTES)
    other_dialect = b"<function=" in text or b"<|im_sep|>" in text
    if b"<|im_start|>system" not in text or other_dialect:
        return None
    return Traits(tools=b"<tool_call>" in text, smollm3=b"Reasoning Mode: " in text)


def template(traits: Traits) -> str:
    """Return a ChatML template for Ollama.

    The tools stay in view after a result, and a final assistant message is left open to be continued.
    """
    header = "## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n" if traits.smollm3 else ""
    no_thoughts = "<think>\n\n</think>\n" if traits.smollm3 else ""
    tools, calls = (TOOLS, CALLS) if traits.tools else ("", "")
    user = f"{END}\n<|im_start|>user\n"
    assistant = f"{END}\n<|im_start|>assistant\n{no_thoughts}"
    parts = (
        "<|im_start|>system\n" + header + '{{ or .System "You are a helpful assistant." }}' + tools,
        '{{ $role := "" }}{{ range .Messages }}{{ $role = .Role }}',
        '{{ if eq .Role "user" }}' + user + "{{ .Content }}",
        '{{ else if eq .Role "tool" }}' + user + "<tool_response>\n{{ .Content }}\n</tool_response>",
        '{{ else if eq .Role "assistant" }}' + assistant + "{{ .Content }}" + calls,
        '{{ end }}{{ end }}{{ if ne $role "assistant" }}' + assistant + "{{ end }}",
    )
    return "".join(parts)


def parameters(traits: Traits) -> Json:
    return {"stop": [END]} | ({"temperature": 0.6, "top_p": 0.95} if traits.smollm3 else {})
