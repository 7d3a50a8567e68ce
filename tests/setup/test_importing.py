import json
import struct

import gguf
import pytest

from coding_agent.core.errors import AgentError, UsageError
from coding_agent.providers.hardware import GB, Hardware
from coding_agent.providers.ollama import models
from coding_agent.setup import run_setup
from coding_agent.setup.importing import conversion, importer
from tests.support.ollama import ScriptedOllama, fail
from tests.support.site import User

WEIGHTS = {"model.safetensors": bytes(range(200)), "config.json": b"{}"}


@pytest.fixture
def server():
    with ScriptedOllama(models=[]) as server:
        yield server


@pytest.fixture
def set_up(server, tmp_path):
    return lambda source, user=None, **settings: run_setup(
        server.settings(tmp_path, **{"model": None, **settings}), user or User(), str(source)
    )


def received(server):
    return {name: server.blobs[digest] for name, digest in server.created[-1]["files"].items()}


async def test_a_repository_gives_its_weights_but_no_code_and_leaves_nothing(set_up, server, site, home):
    site.publish("acme/Tiny-1B", WEIGHTS | {"modeling.py": b"evil", "pytorch_model.bin": b"pickle"})
    await set_up("https://huggingface.co/acme/Tiny-1B")
    assert received(server) == WEIGHTS and list(server.models) == ["tiny-1b:latest"]
    assert not list(home.rglob("*.safetensors*"))


@pytest.mark.parametrize(("version", "taken"), [("0.40.19", "m-Q4_K_M.gguf"), ("0.24.0", "m-Q8_0.gguf")])
async def test_of_several_gguf_files_the_fastest_on_this_server_is_taken(set_up, server, site, version, taken):
    server.version = version
    names = ("m-f16.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf", "m-Q2_K.gguf", "a-mmproj-Q4_K_M.gguf", "a-mmproj-Q8_0.gguf")
    site.publish("acme/M-GGUF", dict.fromkeys(names, b"GGUF"))
    await set_up("acme/M-GGUF", model="mine")
    assert site.downloads == [(taken, None)] and list(server.models) == ["mine:latest"]


@pytest.mark.parametrize("honours_ranges", [True, False])
async def test_an_interrupted_download_resumes(set_up, server, site, honours_ranges):
    site.publish("acme/tiny", WEIGHTS)
    site.break_after, site.honours_ranges = 70, honours_ranges
    with pytest.raises(AgentError, match="resume"):
        await set_up("acme/tiny")
    await set_up("acme/tiny")
    assert site.downloads[-1] == ("model.safetensors", "bytes=70-") and received(server) == WEIGHTS


async def test_a_damaged_download_is_not_used(set_up, server, site):
    site.publish("acme/tiny", WEIGHTS)
    site.files["/acme/tiny/resolve/main/config.json"] = b"[]"
    with pytest.raises(AgentError, match=r"config\.json does not match"):
        await set_up("acme/tiny")
    assert not server.created


@pytest.mark.parametrize(("agrees", "free"), [(False, 10**6), (True, 600)])
async def test_nothing_is_downloaded_without_consent_or_room(set_up, site, disk, agrees, free):
    site.publish("acme/tiny", WEIGHTS)
    disk.free = free
    with pytest.raises(AgentError, match=r"--yes|Make room"):
        await set_up("acme/tiny", User(agrees))
    assert not site.downloads


async def test_a_local_file_is_kept_and_an_installed_model_is_never_replaced(set_up, server, tmp_path):
    path = tmp_path / "My Model (v2).gguf"
    path.write_bytes(b"GGUF <|im_start|>system <tool_call>")
    for _ in range(2):
        await set_up(path, User(agrees=False))
    (made,) = server.created
    assert made["model"] == "my-model-v2" and ".Tools" in made["template"] and path.exists()


@pytest.mark.parametrize(
    ("version", "hardware", "kind"),
    [
        ("0.24.0", Hardware(16 * GB), "q8_0"),
        ("0.24.0", Hardware(200), "q4_K_M"),
        ("0.24.0", Hardware(16 * GB, 8 * GB), "q4_K_M"),
        ("0.33.0", Hardware(16 * GB), "q4_K_M"),
    ],
)
async def test_large_weights_are_quantized_where_the_server_can(
    set_up, server, tmp_path, monkeypatch, version, hardware, kind
):
    monkeypatch.setattr(importer, "QUANTIZE_FROM_BYTES", 100)
    monkeypatch.setattr(models, "this_machine", lambda: hardware)
    server.version = version
    for name, content in WEIGHTS.items():
        (tmp_path / name).write_bytes(content)
    server.script.append(fail("quantization is not supported"))
    await set_up(tmp_path, model="mine")
    assert [made.get("quantize") for made in server.created] == [kind, None]
    assert "template" not in server.created[-1]


async def test_each_bad_source_is_explained(set_up, tmp_path):
    (tmp_path / "notes.txt").write_text("no weights")
    cases = {tmp_path: "neither", tmp_path / "notes.txt": "not a GGUF", "models/gone.gguf": "no file", "": "no file"}
    for source, advice in cases.items():
        with pytest.raises(UsageError, match=advice):
            await set_up(source)
    with pytest.raises(AgentError, match="Cannot list acme/gone"):
        await set_up("acme/gone")


def smollm3_files(folder, tensors, model_type="smollm3"):
    index, content = {}, b""
    for name, (shape, values) in tensors.items():
        data = b"".join(struct.pack("<f", value)[2:] for value in values)
        index[name] = {"dtype": "BF16", "shape": shape, "data_offsets": [len(content), len(content) + len(data)]}
        content += data
    head = json.dumps(index).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(head)) + head + content)
    ones = ("max_position_embeddings", "num_hidden_layers", "intermediate_size", "num_key_value_heads", "rope_theta")
    config = dict.fromkeys((*ones, "rms_norm_eps", "bos_token_id", "eos_token_id"), 1)
    config |= {"model_type": model_type, "vocab_size": 2, "hidden_size": 8, "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config))
    added = [{"id": 1, "content": "<end>", "special": True}]
    tokenizer = {"model": {"vocab": {"a": 0}, "merges": [["a", "a"]]}, "added_tokens": added}
    tokenizer["pre_tokenizer"] = {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return list(folder.iterdir())


@pytest.mark.parametrize(("family", "splitter"), [("smollm3", "llama-bpe"), ("llama", "smollm")])
async def test_a_conversion_has_paired_rows_and_wide_norms(set_up, server, tmp_path, family, splitter):
    """llama.cpp's own reader is the judge."""
    query = "model.layers.0.self_attn.q_proj.weight"
    smollm3_files(tmp_path, {"model.norm.weight": ([2], [1.5, -2]), query: ([8, 1], range(8))}, family)
    await set_up(tmp_path, model="mine")
    (tmp_path / "made").write_bytes(received(server)["converted.gguf"])
    made = gguf.GGUFReader(tmp_path / "made")
    values = {tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type).ravel().tolist() for tensor in made.tensors}
    assert values == {"output_norm.weight": [1.5, -2], "blk.0.attn_q.weight": [0, 2, 1, 3, 4, 6, 5, 7]}
    keys = (f"{family}.embedding_length", "tokenizer.ggml.pre", "tokenizer.ggml.tokens")
    assert [made.fields[key].contents() for key in keys] == [8, splitter, ["a", "<end>"]]


@pytest.mark.parametrize(("script", "start"), [('echo "$3" > "$2"', b"Q4_K_M"), ("exit 1", b"GGUF"), (None, b"GGUF")])
async def test_for_a_newer_server_ollamas_own_tool_quantizes(
    set_up, server, tmp_path, programs, monkeypatch, script, start
):
    monkeypatch.setattr(importer, "QUANTIZE_FROM_BYTES", 100)
    server.version = "0.40.16"
    if script:
        for path in (programs / "ollama", programs / "lib/ollama/llama-quantize"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"#!/bin/sh\n{script}")
            path.chmod(0o755)
    smollm3_files(tmp_path, {"model.norm.weight": ([2], [1, 2])})
    await set_up(tmp_path, model="mine")
    (content,) = received(server).values()
    assert content.startswith(start) and not server.created[0].get("quantize")


async def test_weights_that_nothing_here_can_convert_are_not_downloaded(set_up, server, site):
    server.version = "0.34.1"
    site.publish("acme/tiny", WEIGHTS)
    with pytest.raises(AgentError, match="GGUF build"):
        await set_up("acme/tiny")
    assert site.downloads == [("config.json", None)]


async def test_weights_that_are_cut_short_are_refused(tmp_path):
    files = smollm3_files(tmp_path, {"model.norm.weight": ([2], [1, 2])})
    shard = tmp_path / "model.safetensors"
    shard.write_bytes(shard.read_bytes()[:-1])
    with pytest.raises(AgentError, match="cut short"):
        await conversion.convert(files, tmp_path / "out.gguf", User())
