"""The todo tool: a short list that the model keeps and the user sees."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema, model_validator

from coding_agent.core.actions import Read, Verdict
from coding_agent.core.history import Todo, ToolResult
from coding_agent.core.ports import Prepared
from coding_agent.tools.base import TypedTool, named

_MAX_TODOS = 30
_LABELS = {"id", "priority", "activeForm"}  # They say nothing that a whole list in its order does not.
_LINE = re.compile(r"(?:[-*] +|\d+[.)] +)?(?:\[(.?)\] *)?(.*)")
_MARKS = {"x": "completed", "X": "completed", ">": "in_progress", "~": "in_progress"}
_STATUSES = {"done": "completed", "cancelled": "completed", "doing": "in_progress", "not_started": "pending"}


def _status(given: Any) -> Any:
    word = str(given).lower().replace("-", "_")
    return _STATUSES.get(word, word)


class TodoEntry(BaseModel):
    text: str = Field(max_length=300, validation_alias=named("text content step title description task"))
    status: Annotated[Literal["pending", "in_progress", "completed"], BeforeValidator(_status)] = "pending"

    @model_validator(mode="before")
    @classmethod
    def _without_labels(cls, given: Any) -> Any:
        return {key: given[key] for key in given.keys() - _LABELS} if isinstance(given, dict) else given


def _entries(given: Any) -> Any:
    """Lines of a checklist, or the objects that other agents' tools take."""
    entries: list[Any] = []
    items = given if isinstance(given, list) else [given]
    for item in items:
        if isinstance(item, str):
            lines = filter(None, (_LINE.fullmatch(line.strip()) for line in item.splitlines()))
            entries += [{"text": line[2], "status": _MARKS.get(line[1], "pending")} for line in lines if line[2]]
        else:
            entries.append(item)
    return entries


_STRINGS = WithJsonSchema({"type": "array", "items": {"type": "string"}})


class SetTodos(BaseModel):
    items: Annotated[list[TodoEntry], BeforeValidator(_entries), _STRINGS] = Field(
        max_length=_MAX_TODOS, validation_alias=named("items todos plan todoList")
    )


async def _plan(arguments: SetTodos) -> Prepared:
    todos = tuple(Todo(" ".join(entry.text.split()), entry.status) for entry in arguments.items)
    count = f"{sum(todo.status == 'completed' for todo in todos)} of {len(todos)} done"

    async def run(_: Verdict) -> ToolResult:
        return ToolResult(f"Noted: {count}.", summary=count, todos=todos)

    return Prepared(Read(), run)


TODO_TOOL = TypedTool(
    "todo",
    "Set your checklist for a long task. Mark items [x] when done.",
    SetTodos,
    _plan,
    "reads",
    "todos todo_write write_todos update_plan update_todo_list manage_todo_list set_todo_list",
)
