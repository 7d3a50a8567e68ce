"""A scripted small model: it gives the labels and names the files that it is told to, and writes the next draft."""

import json
import re

from coding_agent.agent.guided.understand.whole import MAX_KIND_TOKENS
from coding_agent.core.messages import Reply
from tests.support.agent import play
from tests.support.provider import ScriptedProvider, says


def small_model(labels, names="", drafts=(), text="Here is the answer.", arguments="", parts=(), moved=(), **fields):
    """`labels` has a word for each clause, `names` the files that it picks, and `parts` those that it names one by one.

    Where several texts are labelled, `labels` has those words for each text.
    `expects` is its reading of the whole request, `work` the kind of edit that it finds there, `moved` the names to
    move, `values` those of new fields, `numbers` its new values for old ones, `plan` what it says after the files, and
    `function` the one that it means to change. The last draft is repeated, and one that is a reply is sent as it is.
    """
    drafts, parts, values = list(drafts), list(parts), list(fields.get("values", ()))

    def reply(request):
        if request.format:
            return says(json.dumps(_form(request, labels, {"names": moved, **fields})))
        if request.prefill.startswith("```sh\n"):
            return says(arguments)
        if "values" in fields and request.stop[1:] == ("\n",):
            return says(values.pop(0))
        if is_for_a_draft(request):
            return _reply_with(drafts.pop(0) if len(drafts) > 1 else drafts[0], request)
        return says(_sentence(request, names, parts, text, fields))

    return ScriptedProvider(*[reply] * 80)


def _sentence(request, names, parts, text, fields):
    if request.prefill.endswith(" function `") and "function" in fields:
        return f"{fields['function']}`"
    if request.prefill.endswith(" is `"):
        return parts.pop(0) if parts else ""
    if request.prefill in ("I will", "I will change `"):
        return f"{request.prefill.removesuffix('`')} `{'`, `'.join(names.split())}`{fields.get('plan', '')}"
    if request.messages[0].content.startswith("Say what kind of edit"):
        return fields.get("work", "")
    if request.messages[0].content.startswith("What does each request"):
        return "change numbers" if "numbers" in fields else "write new code"
    if request.messages[0].content.startswith("Give the new value"):
        return fields["numbers"]
    return fields.get("expects", "") if request.max_tokens == MAX_KIND_TOKENS else text


def _form(request, labels, fields):
    wanted = request.format["properties"]
    if "1" in wanted:
        return dict(enumerate(_labels_for(request, labels).split(), 1))
    return {key: fields.get(key, field.get("enum", [""])[0]) for key, field in wanted.items()}


def _labels_for(request, labels):
    if isinstance(labels, str):
        return labels
    text = " ".join(line.partition(" ")[2] for line in request.messages[-1].content.split("\n"))
    return labels[text]


def _reply_with(draft, request):
    """It answers as a server that cannot continue a prefill does."""
    if isinstance(draft, Reply):
        return draft
    return says(f"`````code\n{draft(request) if callable(draft) else draft}\n`````")


def is_for_a_draft(request):
    """A quoted line and a command come in a fence too."""
    is_something_else = request.stop == ("\n",) or request.prefill.startswith("```sh\n")
    return "```" in request.prefill and not is_something_else


def replacing(old, new):
    """A draft that is whichever code it is shown last, with one text in the place of another."""

    def draft(request):
        return re.findall(r"```\w*\n(.*?)\n```", request.messages[-1].content, re.DOTALL)[-1].replace(old, new)

    return draft


def drafted_from(files):
    """A draft that is the text of whichever file is asked for."""
    return lambda request: next(
        text for path, text in files.items() if request.messages[-1].content.endswith(f" {path}.")
    )


def drafts_asked_of(model):
    """The prompts to which the model replied with a file, or with a part of one."""
    return [request.messages[-1].content for request in model.requests if is_for_a_draft(request)]


def put(project, files):
    for name, content in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def files_in(project):
    found = (path for path in project.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(project)): path.read_bytes().decode() for path in found}


async def guide(project, task, model, **options):
    return await play(project, model, task, tool_calls="guided", **options)
