import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coding_agent.agent.calls.recovery import BadReply, ParsedReply, interpret
from coding_agent.core.messages import Message, Reply, ToolCall, ToolSchema
from tests.support.provider import calls, says


def tool(name, /, required=(), **types):
    properties = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": list(required)}
    aliases = {"run_command": ("shell",), "str_replace": ("edit_file",)}.get(name, ())
    return ToolSchema(name, "", parameters, "reads" if name == "read_file" else "unknown", aliases)


PAIR = {"type": "object", "properties": {"old_str": {"type": "string"}, "count": {"type": "integer"}}}
TOOLS = [
    tool("read_file", ["path"], path="string", start_line="integer"),
    tool("write_file", ["path", "content"], path="string", content="string"),
    tool("str_replace", ["path", "old_str", "new_str"], path="string", old_str="string", new_str="string"),
    tool("run_command", ["cmd"], cmd="string", timeout="number", background="boolean"),
    tool(
        "notes__apply", edits={"type": "array", "items": PAIR}, limit={"anyOf": [{"type": "integer"}, {"type": "null"}]}
    ),
    tool("notes__find", tags={"type": "array", "items": {"type": "string"}}),
    tool("mail__find", text="string"),
]
READ = '{"name": "read_file", "arguments": {"path": "lib/tax.go"}}'
TOUCH = '{"name": "run_command", "arguments": {"cmd": "touch flag"}}'
BLOCK = "<function=read_file>\n<parameter=path>\nlib/tax.go\n</parameter>\n</function>"


def understood(reply):
    return [(call.name, call.arguments) for call in interpret(reply, TOOLS).calls]


@pytest.mark.parametrize(
    "text",
    [
        READ,
        f"```json\n{json.dumps(json.loads(READ), indent=2)}\n```",
        f"<tool_call>\n{READ}\n</tool_call>",
        f"<tool_call>{READ}",
        f"<tools>{READ}</tools>",
        f"[TOOL_CALLS] [{READ}]",
        '[Calling tool: read_file({"path": "lib/tax.go"})]',
        '[Tool call: read_file]\n{"path": "lib/tax.go"}',
        f"<|python_tag|>{READ.replace('arguments', 'parameters')}",
        f'{{"type": "function", "function": {READ}}}',
        f"{READ}\n<tool_response>package tax</tool_response>\n{TOUCH}",
        '<tools>{"name": "read_file", "description": "Read.", "parameters": {}}</tools>\n' + READ,
        READ.replace('"', "'"),
        READ.replace('"}}', '",}}'),
        '{"arguments": "{\\"path\\": \\"lib/tax.go\\"}", "name": "read_file"}',
        f"{BLOCK}\n</tool_call>",
        '<function=read_file>{"path": "lib/tax.go"}</function>',
        '[TOOL_CALLS]read_file[ARGS]{"path":"lib/tax.go"}',
        'read_file[ARGS]{"path":"lib/tax.go"}',
        '<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{"path":"lib/tax.go"}<|call|>',
        'call:read_file{path:<|"|>lib/tax.go<|"|>}<tool_call|>',
        "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>lib/tax.go</arg_value>\n</tool_call>",
        '<minimax:tool_call><invoke name="read_file"><parameter name="path">lib/tax.go</parameter></invoke>',
        '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read_file">\n<｜DSML｜parameter name="path" string="true">'
        "lib/tax.go</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>",
    ],
)
def test_a_call_written_as_text_is_recovered(text):
    assert understood(says(text)) == [("read_file", {"path": "lib/tax.go"})]
    assert interpret(says(text), TOOLS).text == ""


def test_prose_and_indentation_are_kept():
    body = "    if a < b:\n        print('</parameter>')\n"
    parameters = f"<parameter=path>\nm.py\n</parameter>\n<parameter=content>\n{body}\n</parameter>"
    reply = says(f"Writing it.\n\n<function=write_file>\n{parameters}\n</function>\n</tool_call>")
    assert understood(reply) == [("write_file", {"path": "m.py", "content": body})]
    assert interpret(reply, TOOLS).text == "Writing it."


@pytest.mark.parametrize(
    ("text", "count"),
    [(f"{READ}\n{TOUCH}", 2), (f"[{READ}, {TOUCH}]", 2), (f"I'll make it:\n```json\n{TOUCH}\n```", 1)],
)
def test_several_or_announced_calls_run(text, count):
    assert len(understood(says(text))) == count


@given(st.text(max_size=40), st.sampled_from([TOUCH, BLOCK, "</tool_call>", "```", '"}', "for example"]))
def test_any_content_arrives_unchanged_and_is_no_call_itself(before, inner):
    arguments = {"path": "a", "content": before + inner}
    assert understood(says(json.dumps({"name": "write_file", "arguments": arguments}))) == [("write_file", arguments)]


@pytest.mark.parametrize(
    "text",
    [
        f"For example:\n{READ}",
        f"Here it is, but do not run it: <tool_call>{TOUCH}</tool_call>",
        f"So sieht ein Aufruf aus:\n{TOUCH}\nMehr ist es nicht.",
        f"Models send `{TOUCH}` to the server.",
        f"The format is\n```\n<tool_call>{TOUCH}</tool_call>\n```\nand nothing else.",
        '```json\n{"name": "ledger", "version": "2.0.0"}\n```',
        '{"name": "read_file"}',
        '{"name": "get_weather", "arguments": {"city": "Oslo"}}',
        '{"name": "read_file", "description": "Reads.", "parameters": {"type": "object"}}',
        '{"name": "ledger", "scripts": {',
        "Use read_file(path) to read, and <write_file> is no tag of ours.",
        "```sh\ntouch flag\n```",
        "See [read_file](tools.py), or [read_file: the reader](docs.md).",
        "- [x] read_file: done\n- [ ] write_file(path) next",
        "[1] read_file(path) is the entry point.",
        "The tools are [read_file, write_file].",
        "The log says `[read_file path=a.py]`, and:\n```\n[TOOL_CALL] read_file\n```",
        "[tool.ruff]\nline-length = 100",
        "[Note: the function call is slow]",
    ],
)
def test_what_is_only_shown_is_an_answer(text):
    assert interpret(says(text), TOOLS) == ParsedReply(text)


@pytest.mark.parametrize(
    "text",
    [
        f"Un appel:\n{TOUCH}",
        f"<tool_call>{TOUCH}</tool_call>\nThat is how.",
        f"We need to call the `run_command` tool. Here it is:\n```json\n{TOUCH}\n```\nThis makes the file.",
    ],
)
def test_a_change_beside_prose_is_doubted(text):
    assert interpret(says(text), TOOLS) == ParsedReply(text, doubtful=True)


@given(st.data())
def test_no_part_of_a_call_is_ever_run(data):
    whole = data.draw(st.sampled_from([TOUCH, BLOCK, 'run_command[ARGS]{"cmd":"touch }"}']))
    reading = interpret(says(whole[: data.draw(st.integers(0, len(whole) - 1))]), TOOLS)
    assert isinstance(reading, BadReply) or not reading.calls


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (says(READ, cut_off=True), BadReply.CUT_OFF),
        (Reply(Message("assistant", calls=(ToolCall("read_file", {"path": "a"}),)), cut_off=True), BadReply.CUT_OFF),
        (says('{"name": "write_file", "arguments": {"path": "a", "content": "x = ('), BadReply.MALFORMED),
        (says("<write_file>\na.txt\n</write_file>\n<success>ok</success>"), BadReply.MALFORMED),
        (says("<tool_call>\nread it\n</tool_call>"), BadReply.MALFORMED),
        (
            says('Reading.<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0{"path"'),
            BadReply.MALFORMED,
        ),
        (says("<seed:tool_call>\nread_file a.py\n</seed:tool_call>"), BadReply.MALFORMED),
        (says('<read_file path="a.py"/>'), BadReply.MALFORMED),
        (says('[read_file(path="a.py")]'), BadReply.MALFORMED),
        (says("<tool_call>read_file<arg_key>path</arg_key><arg_value>a"), BadReply.MALFORMED),
        (says('I will look.\n[read_file(path="a.py")]'), BadReply.MALFORMED),
        (says('Looking: [read_file path="a.py"]'), BadReply.MALFORMED),
        (says("[[ReadFile: a.py]]"), BadReply.MALFORMED),
        (says("[read_file a.py]"), BadReply.MALFORMED),
        (says('[read_file] {"path": "a.py"}'), BadReply.MALFORMED),
        (says("[write_file]\na.py\nx = 1\n[/write_file]"), BadReply.MALFORMED),
        (says('[TOOL_CALL]\n{tool => "read_file", args => {--path "a.py"}}\n[/TOOL_CALL]'), BadReply.MALFORMED),
        (says("[tool_call: read_file for path a.py]"), BadReply.MALFORMED),
        (says('[Called read_file with {"path": "a.py"}]'), BadReply.MALFORMED),
        (says("【tool: shell】 ls"), BadReply.MALFORMED),
        (says('[Calling tool: write_file({"path": "a", "content": "x = ('), BadReply.MALFORMED),
        (
            calls("write_file<arg_key>path</arg_key><arg_value>a</arg_value><arg_key>content</arg_key>"),
            BadReply.MALFORMED,
        ),
        (calls("read_file path</arg_key><arg_value>a.py</arg_value>"), BadReply.MALFORMED),
        (says(" \n", thinking="Hm."), BadReply.BLANK),
        (says("", thinking=f"Hm. <tool_call>{BLOCK}"), BadReply.REHEARSED),
    ],
)
def test_a_bad_reply_is_named_for_what_is_wrong_with_it(reply, fault):
    assert interpret(reply, TOOLS) is fault


@pytest.mark.parametrize(
    ("given_name", "name"),
    [
        ("ReadFile", "read_file"),
        ("functions.read-file", "read_file"),
        ("read_file<|channel|>commentary", "read_file"),
        ("shell", "run_command"),
        ("edit_file", "str_replace"),
        ("apply", "notes__apply"),
        ("find", "find"),
        ("assistant<|channel|>analysis", "assistant<|channel|>analysis"),
        ("delete_file", "delete_file"),
    ],
)
def test_a_name_is_resolved_only_if_it_can_mean_one_tool(given_name, name):
    assert understood(calls(given_name, cmd="make"))[0][0] == name


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("read_file<arg_key>filePath</arg_key><arg_value>a</arg_value>", {"start_line": "7"}),
        ("<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>", {"start_line": 7}),
        ("read_file</arg_value>", {"path": "a", "start_line": 7}),
        ('read_file({"path": "a", "start_line": 7})', {}),
    ],
)
def test_arguments_that_arrive_inside_the_name_are_taken_out(name, sent):
    assert understood(calls(name, **sent)) == [("read_file", {"path": "a", "start_line": 7})]


@pytest.mark.parametrize(
    ("name", "sent", "meant"),
    [
        ("read_file", {"filePath": "a", "startLine": "7"}, {"path": "a", "start_line": 7}),
        ("read_file", {"file": "b", "path": "a", "start_line": None}, {"file": "b", "path": "a"}),
        ("read_file", {"path": "a", "line_start": 7}, {"path": "a", "start_line": 7}),
        ("read_file", {"arguments": '{"path": "a"}'}, {"path": "a"}),
        ("read_file", {"path": "a", "start_line": "top"}, {"path": "a", "start_line": "top"}),
        ("run_command", {"command": "ls", "background": "False"}, {"cmd": "ls", "background": False}),
        ("run_command", {"cmd": ["sh", "-c", "a b"], "timeout": "2.5"}, {"cmd": "sh -c 'a b'", "timeout": 2.5}),
        ("str_replace", {"old_string": 80, "new_string": True}, {"old_str": "80", "new_str": "true"}),
        ("str_replace", {"old_str": "true", "new_str": "[1]"}, {"old_str": "true", "new_str": "[1]"}),
        ("str_replace", {"new_str": None}, {"new_str": None}),
        ("write_file", {"contents": {"né": None}}, {"content": '{\n  "né": null\n}'}),
        ("notes__apply", {"edits": '[{"old": "a\nb", "count": "2"}]'}, {"edits": [{"old_str": "a\nb", "count": 2}]}),
        ("notes__apply", {"edits": ['{"count": 1}'], "limit": "3"}, {"edits": [{"count": 1}], "limit": 3}),
        ("notes__apply", {"edits": '[{"count": 1', "limit": None}, {"edits": '[{"count": 1', "limit": None}),
        ("notes__find", {"tags": "red"}, {"tags": ["red"]}),
    ],
)
def test_arguments_follow_the_schema(name, sent, meant):
    assert understood(calls(name, **sent)) == [(name, meant)]


EDITS = [{"oldText": "red", "newText": "blue"}, {"old_str": "a\nb", "new_str": ""}]


@pytest.mark.parametrize("edits", [EDITS, json.dumps(EDITS).replace("\\n", "\n"), list(map(json.dumps, EDITS))])
def test_a_list_of_edits_becomes_a_call_for_each(edits):
    assert understood(calls("edit_file", file_path="a.css", edits=edits)) == [
        ("str_replace", {"path": "a.css", "old_str": "red", "new_str": "blue"}),
        ("str_replace", {"path": "a.css", "old_str": "a\nb", "new_str": ""}),
    ]


@pytest.mark.parametrize("edits", [[], json.dumps(EDITS)[:-9], [EDITS[0], "and so on"]])
def test_no_part_of_a_broken_list_of_edits_is_run(edits):
    assert understood(calls("str_replace", path="a", edits=edits)) == [("str_replace", {"path": "a", "edits": edits})]
