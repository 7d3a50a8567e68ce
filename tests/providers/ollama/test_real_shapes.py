"""What we assume of Ollama, against a real one: how it describes models, and that the scripted server answers alike."""

import hashlib
import json
import os

import gguf
import httpx
import pytest

from coding_agent.providers.functions import encode_tool
from coding_agent.providers.ollama import models
from coding_agent.providers.ollama.client import Client
from tests.support.layouts import GEMMA4_12B, QWEN35_9B
from tests.support.ollama import Model, ScriptedOllama, call, say
from tests.support.requests import READ
from tests.support.server import ScriptedServer

BASE = "smollm2-135m"
HOST = os.environ.get("TEST_OLLAMA_HOST")
pytestmark = pytest.mark.skipif(not HOST, reason=f"TEST_OLLAMA_HOST names no Ollama with {BASE} (docs/providers.md)")

CALLER = f"{BASE}-as-caller"
CALLING_TEMPLATE = (
    "{{ .Tools }}{{ range .Messages }}{{ .Content }}{{ range .ToolCalls }}"
    '{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}{{ end }}'
)
OPTIONS = {"num_ctx": 4096, "num_predict": 40, "temperature": 0}
QUESTION = {"messages": [{"role": "user", "content": "Say hi."}], "options": OPTIONS, "truncate": False, "shift": False}
TOOLS = {"tools": [encode_tool(READ)]}
A_CALL = {"format": {"const": {"name": "read_file", "arguments": {"path": "a"}}}}  # No 135M model makes one unaided.


@pytest.fixture
def real():
    with httpx.Client(base_url=f"http://{HOST}/api/", trust_env=False, timeout=300) as http:
        yield http


def answer(http, endpoint, body=None):
    response = http.get(endpoint) if body is None else http.post(endpoint, json=body)
    return response.status_code, [json.loads(line) for line in response.text.splitlines()]


def shape(value, path=""):
    """Each path in the JSON, with the type of what is there."""
    found = {(path, type(value).__name__)}
    if isinstance(value, dict):
        found = found.union(*(shape(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        found = found.union(*(shape(item, f"{path}[]") for item in value))
    return found


def assert_alike(real, scripted, endpoint, body=None):
    """The scripted server may leave things out, but must add nothing that the real one does not send."""
    with httpx.Client(base_url=f"{scripted.url}/api/", trust_env=False) as http:
        our_status, ours = answer(http, endpoint, body)
    status, theirs = answer(real, endpoint, body)
    assert our_status == status and shape(ours) <= shape(theirs), (ours, theirs[-2:])
    return ours, theirs


def create_from_metadata(real, path, family, layout):
    """A model whose file has no weights is enough to be described."""
    writer = gguf.GGUFWriter(path, family)
    for key, value in ({"context_length": 262_144} | layout).items():
        add = writer.add_array if isinstance(value, list) else writer.add_uint32
        add(f"{family}.{key}", value)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    content = path.read_bytes()
    content += bytes(-len(content) % 32)
    name, digest = f"{BASE}-metadata-{family}", f"sha256:{hashlib.sha256(content).hexdigest()}"
    real.post(f"blobs/{digest}", content=content).raise_for_status()
    assert answer(real, "create", {"model": name, "files": {"model.gguf": digest}})[1][-1] == {"status": "success"}
    return name


@pytest.mark.parametrize(
    ("family", "layout", "kibibytes"),
    [("gemma4", GEMMA4_12B, 16), ("qwen35", QWEN35_9B, 32), ("other", GEMMA4_12B, 16)],
)
async def test_a_models_cache_is_costed_from_what_the_server_really_tells(real, tmp_path, family, layout, kibibytes):
    name = create_from_metadata(real, tmp_path / "model.gguf", family, layout)
    try:
        async with Client(HOST) as client:
            card = await models.describe(client, name, await models.installed(client))
        assert card.cache.bytes_per_token == kibibytes * 1024 and card.recurrent == (family == "qwen35")
        with ScriptedOllama(models=[Model(name, family=family, layout=layout)]) as scripted:
            for verbose in (False, True):
                ours, theirs = assert_alike(real, scripted, "show", {"model": name, "verbose": verbose})
                key = f"{family}.attention.head_count_kv"
                assert ours[0]["model_info"][key] == theirs[0]["model_info"][key]
    finally:
        real.request("DELETE", "delete", json={"model": name})


def test_descriptions_and_replies_are_scripted_in_their_real_shapes(real):
    installed = [Model(BASE, options="stop x"), Model(CALLER)]
    with ScriptedOllama(models=installed) as scripted:
        assert_alike(real, scripted, "create", {"model": CALLER, "from": BASE, "template": CALLING_TEMPLATE})
        scripted.script += [say("Hi."), say("Hi."), call("read_file", path="a")]
        for endpoint in ("version", "tags"):
            assert_alike(real, scripted, endpoint)
        assert_alike(real, scripted, "show", {"model": BASE})
        assert_alike(real, scripted, "chat", QUESTION | {"model": BASE})
        assert_alike(real, scripted, "generate", {"model": BASE, "prompt": "1,", "options": OPTIONS, "shift": False})
        assert_alike(real, scripted, "chat", QUESTION | {"model": BASE, "_debug_render_only": True})
        ours, _ = assert_alike(real, scripted, "chat", QUESTION | TOOLS | A_CALL | {"model": CALLER})
        assert ours[0]["message"]["tool_calls"]
        assert_alike(real, scripted, "ps")


@pytest.mark.parametrize(
    ("endpoint", "body"),
    [
        ("show", {"model": "absent"}),
        ("chat", QUESTION | {"model": "absent"}),
        ("chat", QUESTION | TOOLS | {"model": BASE}),
        ("chat", QUESTION | {"model": BASE, "messages": [{"role": "user", "content": "lighthouse " * 5000}]}),
    ],
)
def test_errors_are_scripted_in_their_real_words(real, endpoint, body):
    with ScriptedOllama(models=[Model(BASE, capabilities=("completion",))]) as scripted:
        ours, theirs = assert_alike(real, scripted, endpoint, body)
    assert theirs[0]["error"].endswith(ours[0]["error"].removeprefix(BASE))


@pytest.mark.parametrize("status", [404, 412])
def test_a_refused_pull_is_scripted_in_its_real_words(real, status):
    with ScriptedServer() as registry:
        registry.route = lambda exchange: exchange.write(ScriptedOllama.TOO_OLD.encode(), status)
        name = f"{registry.url.removeprefix('http://')}/library/new:1b"
        with ScriptedOllama(registry=[Model(name, requires="9.0.0")] if status == 412 else []) as scripted:
            ours, theirs = assert_alike(real, scripted, "pull", {"model": name, "insecure": True})
    assert ours == theirs
