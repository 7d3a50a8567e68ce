"""Steps as the JSON of a conversation file.

Every key is spelled out here, so that renaming a field in the code cannot change the format. Empty values are left
out, and a reader takes a missing key as empty and passes over keys that it does not know.
"""

from typing import Any

from coding_agent.core.history import CommandRun, Exchange, Step, Todo, ToolResult
from coding_agent.core.messages import Image, Json, Message, ToolCall, Usage

MAX_DIFF_CHARACTERS = 100_000  # A diff is kept only to be shown again. Undo has its own record.


def dump_step(step: Step) -> Json:
    record = _filled(
        task=step.task,
        prompt=step.prompt,
        text=step.text,
        calls=[dump_call(call) for call in step.calls],
        results=[dump_result(result) for result in step.results],
        exchanges=[_dump_exchange(exchange) for exchange in step.exchanges],
        state=step.state,
        hidden=step.hidden,
        images=_dump_images(step.images),
        correction=step.correction,
        standing=step.standing,
        plan=step.plan,
    )
    if step.task:
        record["planning"] = step.planning  # Even if false, since a missing key marks an older record.
    return record


def load_step(record: Json) -> Step:
    step = Step(
        task=_field(record, "task", ""),
        prompt=_field(record, "prompt", ""),
        text=_field(record, "text", ""),
        calls=tuple(map(load_call, _field(record, "calls", []))),
        results=tuple(map(load_result, _field(record, "results", []))),
        exchanges=tuple(map(_load_exchange, _field(record, "exchanges", []))),
        state=_field(record, "state", {}),
        hidden=_field(record, "hidden", False),
        images=_load_images(record),
        correction=_field(record, "correction", ""),
        standing={heading: str(text) for heading, text in _field(record, "standing", {}).items()},
        plan=_field(record, "plan", False),
        planning=_planning(record),
    )
    if len(step.calls) != len(step.results):
        raise ValueError("each call needs one result")
    return step


def dump_call(call: ToolCall) -> Json:
    return {"id": call.id, "name": call.name, "arguments": call.arguments}


def load_call(record: Json) -> ToolCall:
    return ToolCall(name=_field(record, "name", ""), arguments=_field(record, "arguments", {}), id=record["id"])


def dump_result(result: ToolResult) -> Json:
    return _filled(
        text=result.text,
        status=result.status,
        summary=result.summary,
        diff=_bounded(result.diff),
        changed=result.changed,
        objection=result.objection,
        read_only=result.read_only,
        ran=result.ran and {"command": result.ran.command, "exit_code": result.ran.exit_code},
        images=_dump_images(result.images),
        todos=result.todos is not None and {"items": [[todo.status, todo.text] for todo in result.todos]},
    )


def load_result(record: Json) -> ToolResult:
    ran, todos = record.get("ran"), record.get("todos")
    return ToolResult(
        text=_field(record, "text", ""),
        status=_required(record, "status"),
        summary=_field(record, "summary", ""),
        diff=_field(record, "diff", ""),
        changed=tuple(map(str, _field(record, "changed", []))),
        objection=_field(record, "objection", ""),
        read_only=_field(record, "read_only", False),
        ran=CommandRun(command=ran["command"], exit_code=ran["exit_code"]) if ran else None,
        images=_load_images(record),
        todos=tuple(Todo(str(text), status) for status, text in todos["items"]) if todos else None,
    )


def _planning(record: Json) -> bool:
    """Return whether a task was given in plan mode, which release 0.1.0 stored only as words in the prompt."""
    if "planning" in record:
        return bool(record["planning"])
    return "Plan mode: you can read" in _field(record, "prompt", "")


def _bounded(diff: str) -> str:
    if len(diff) <= MAX_DIFF_CHARACTERS:
        return diff
    note = "\n\\ The rest of this diff was too long to store\n"
    return diff[: MAX_DIFF_CHARACTERS - len(note)].rpartition("\n")[0] + note


def _dump_images(images: tuple[Image, ...]) -> list[Json]:
    return [{"media_type": image.media_type, "data": image.data} for image in images]


def _load_images(record: Json) -> tuple[Image, ...]:
    images = _field(record, "images", [])
    return tuple(Image(_field(image, "media_type", ""), _field(image, "data", "")) for image in images)


def _dump_exchange(exchange: Exchange) -> Json:
    usage = exchange.usage
    return _filled(
        protocol=exchange.protocol,
        provider=exchange.provider,
        tail=[_dump_message(message) for message in exchange.tail],
        reply=_dump_message(exchange.reply),
        prompt_tokens=usage.prompt_tokens,
        output_tokens=usage.output_tokens,
        prompt_seconds=usage.prompt_seconds,
        output_seconds=usage.output_seconds,
    )


def _load_exchange(record: Json) -> Exchange:
    return Exchange(
        protocol=_field(record, "protocol", ""),
        provider=_field(record, "provider", ""),
        tail=tuple(map(_load_message, _field(record, "tail", []))),
        reply=_load_message(record["reply"]),
        usage=Usage(
            prompt_tokens=record.get("prompt_tokens", 0),
            output_tokens=record.get("output_tokens", 0),
            prompt_seconds=record.get("prompt_seconds", 0.0),
            output_seconds=record.get("output_seconds", 0.0),
        ),
    )


def _dump_message(message: Message) -> Json:
    return _filled(
        role=message.role,
        content=message.content,
        thinking=message.thinking,
        calls=[dump_call(call) for call in message.calls],
        answers=message.answers and dump_call(message.answers),
        blocks=message.blocks,
    )


def _load_message(record: Json) -> Message:
    return Message(
        role=_required(record, "role"),
        content=_field(record, "content", ""),
        thinking=_field(record, "thinking", ""),
        calls=tuple(map(load_call, _field(record, "calls", []))),
        answers=load_call(record["answers"]) if "answers" in record else None,
        blocks=tuple(_field(record, "blocks", [])),
    )


def _filled(**fields: object) -> Json:
    return {key: value for key, value in fields.items() if value}


def _required(record: Json, key: str) -> Any:
    """Return a text that must not be empty.

    An empty one would be left out when the step is next saved, and a compaction's whole line be lost with it.
    """
    if not (value := _field(record, key, "")):
        raise ValueError(f"{key} is empty")
    return value


def _field(record: Json, key: str, empty: object) -> Any:
    value = record.get(key, empty)
    if type(value) is not type(empty):
        raise TypeError(f"{key} is not a {type(empty).__name__}")
    return value
