"""Tools as "functions", the form that most servers share."""

import json

from coding_agent.core.errors import MalformedCall
from coding_agent.core.messages import Json, ToolSchema


def encode_tool(tool: ToolSchema) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def parse_arguments(name: str, text: str) -> Json:
    """A call's arguments from JSON text. Nothing is repaired, since that could close up half a file."""
    try:
        arguments = json.loads(text or "{}", strict=False)
    except ValueError as error:
        raise MalformedCall(f"the arguments of {name} are not valid JSON ({error})") from error
    if not isinstance(arguments, dict):
        raise MalformedCall(f"the arguments of {name} are not a JSON object")
    return arguments
