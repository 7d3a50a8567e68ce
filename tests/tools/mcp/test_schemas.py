import json
import re

from pydantic import BaseModel

from coding_agent.tools.mcp.schemas import offered_name, plain_parameters


class Node(BaseModel):
    title: str
    size: int | None = None
    children: list["Node"] = []


class Arguments(BaseModel):
    tree: Node


def test_references_are_written_out_and_decoration_is_dropped():
    plain = plain_parameters(Arguments.model_json_schema())
    fields = plain["properties"]["tree"]["properties"]
    assert (fields["title"], fields["size"]) == ({"type": "string"}, {"type": "integer"})
    assert fields["children"]["items"]["required"] == ["title"]
    assert "$" not in json.dumps(plain)


def test_an_odd_schema_becomes_one_that_servers_accept():
    assert plain_parameters({}) == {"type": "object", "properties": {}}
    odd = {"properties": {"any": True, "far": {"$ref": "other.json#/a"}, "lost": {"$ref": "#/a/b"}}, "required": True}
    assert plain_parameters(odd) == {"type": "object", "properties": {"any": {}, "far": {}, "lost": {}}, "required": []}


def test_names_are_valid_and_distinct():
    pairs = [("a", "b.c"), ("a", "b_c"), ("a", "b/c"), ("a__b", "c"), ("a", "b__c"), ("a_", "b"), ("a", "_b")]
    pairs += [("é", "x" * 80), ("é", "x" * 81)]
    names = {offered_name(*pair) for pair in pairs}
    assert len(names) == len(pairs) and all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)
    assert offered_name("notes", "add") == "notes__add"
