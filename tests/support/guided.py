"""A scripted small model: it picks what it is told to, or else the first option, and writes the next piece of code."""

import json

from coding_agent.agent.guided.picking import IN_A_SENTENCE
from tests.support.agent import play
from tests.support.provider import ScriptedProvider, says


def small_model(*texts, **picks):
    texts = list(texts)

    def reply(request):
        if request.messages[-1].content.endswith(IN_A_SENTENCE):
            return says(f"It is `{picks.get('unit', '')}`.")
        if request.prefill.endswith("Fixed:"):
            return says(" in words")
        if request.format is None:
            text = texts.pop(0) if len(texts) > 1 else texts[0]
            return says(text(request) if callable(text) else text)
        chosen = {}
        for key, field in request.format["properties"].items():
            options, wanted = field.get("enum"), picks.get(key)
            if isinstance(wanted, list):
                wanted = wanted.pop(0) if len(wanted) > 1 else wanted[0]
            chosen[key] = wanted if wanted and (options is None or wanted in options) else (options or [""])[0]
        return says(json.dumps(chosen))

    return ScriptedProvider(*[reply] * 80)


def code(text):
    """As a server that cannot continue a prefill sends it."""
    return f"```code\n{text}\n```"


def put(project, files):
    for name, content in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(content if isinstance(content, bytes) else content.encode())


async def guide(project, task, model, **options):
    return await play(project, model, task, tool_calls="guided", **options)
