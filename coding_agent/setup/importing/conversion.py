"""Safetensors of the Llama layout as one GGUF file. Ollama never could import SmolLM3, and now converts nothing.

Both formats can hold bfloat16, so the weights are only moved about, which needs no numeric library.
"""

import asyncio
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from coding_agent.core.errors import AgentError
from coding_agent.core.messages import Json
from coding_agent.setup.importing import gguf
from coding_agent.setup.ui import SetupUI

NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "lm_head": "output",
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}
NORMAL, CONTROL, USER_DEFINED = 1, 3, 4
SIXTEEN_BITS = 1  # The file type "F16": Ollama 0.24 quantizes no other, though it reads each tensor by its own type.


@dataclass(frozen=True)
class StoredTensor:
    tensor: gguf.Tensor
    shard: Path
    start: int
    size: int


def recognises(files: list[Path]) -> bool:
    """Whether the settings among these files describe a model that `convert` gets right."""
    named = {path.name: path for path in files}
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        config, tokenizer = (json.loads(named[name].read_bytes()) for name in ("config.json", "tokenizer.json"))
        plain = not any(config.get(key) for key in ("rope_scaling", "attention_bias", "mlp_bias"))
        bfloat16 = (config.get("dtype") or config.get("torch_dtype") or "bfloat16") == "bfloat16"
        return plain and bfloat16 and bool(_splitter(config, tokenizer))
    return False


def _splitter(config: Json, tokenizer: Json) -> str:
    """llama.cpp's name for how text is split before it is tokenized, or "" if we do not know it."""
    if config["model_type"] == "smollm3":
        return "llama-bpe"
    steps = [step["type"] for step in tokenizer["pre_tokenizer"]["pretokenizers"]]
    return "smollm" if config["model_type"] == "llama" and steps == ["Digits", "ByteLevel"] else ""


async def convert(files: list[Path], target: Path, ui: SetupUI) -> Path:
    named = {path.name: path for path in files}
    try:
        config, tokenizer = (json.loads(named[name].read_bytes()) for name in ("config.json", "tokenizer.json"))
        weights = [weight for path in files if path.suffix == ".safetensors" for weight in _weights(path)]
        header = gguf.header(_architecture(config) | _vocabulary(config, tokenizer), [w.tensor for w in weights])
    except (KeyError, ValueError, TypeError) as error:
        raise AgentError(f"These weights cannot be converted ({error}). Use a GGUF build.") from error
    head_size = config["hidden_size"] // config["num_attention_heads"]
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        file.write(header)
        for done, weight in enumerate(weights, 1):
            content = await asyncio.to_thread(_content, weight, head_size)
            await asyncio.to_thread(file.writelines, (content, gguf.padding(len(content))))
            ui.progress("Converting", done, len(weights))
    return target


def _weights(shard: Path) -> list[StoredTensor]:
    """List the tensors of a shard.

    A safetensors file is the length of a JSON index, the index, and the tensors' bytes.
    """
    length = shard.stat().st_size
    with shard.open("rb") as file:
        index = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), 1 << 26)))
        base = file.tell()
    index.pop("__metadata__", None)
    weights = []
    for name, entry in index.items():
        start, end = entry["data_offsets"]
        if entry["dtype"] != "BF16" or base + end > length:
            raise ValueError(f"{name} is cut short, or is not bfloat16")
        tensor = gguf.Tensor(_name(name), entry["shape"], gguf.F32 if len(entry["shape"]) == 1 else gguf.BF16)
        weights.append(StoredTensor(tensor, shard, base + start, end - start))
    return weights


def _name(name: str) -> str:
    name = name.removesuffix(".weight")
    if layer := re.fullmatch(r"model\.layers\.(\d+)\.(.+)", name):
        return f"blk.{layer[1]}.{NAMES[layer[2]]}.weight"
    return f"{NAMES[name]}.weight"


def _content(weight: StoredTensor, head_size: int) -> bytes:
    with weight.shard.open("rb") as file:
        file.seek(weight.start)
        content = file.read(weight.size)
    if weight.tensor.kind == gguf.F32:
        # A bfloat16 is the upper half of a float32.
        return b"".join(b"\0\0" + content[at : at + 2] for at in range(0, len(content), 2))
    if weight.tensor.name.endswith(("attn_q.weight", "attn_k.weight")):
        return _pair_rows(content, weight.tensor.shape[0], head_size)
    return content


def _pair_rows(content: bytes, rows: int, head_size: int) -> bytes:
    """Rotary embeddings turn a head's row i with row i + half. GGML expects the two side by side."""
    width, half = len(content) // rows, head_size // 2
    order = (head + i + side for head in range(0, rows, head_size) for i in range(half) for side in (0, half))
    return b"".join(content[row * width : (row + 1) * width] for row in order)


def _architecture(config: Json) -> dict[str, gguf.Value]:
    facts = {
        "vocab_size": config["vocab_size"],
        "context_length": config["max_position_embeddings"],
        "block_count": config["num_hidden_layers"],
        "embedding_length": config["hidden_size"],
        "feed_forward_length": config["intermediate_size"],
        "attention.head_count": config["num_attention_heads"],
        "attention.head_count_kv": config["num_key_value_heads"],
        "attention.layer_norm_rms_epsilon": float(config["rms_norm_eps"]),
        "rope.dimension_count": config["hidden_size"] // config["num_attention_heads"],
        "rope.freq_base": float(config["rope_theta"]),
    }
    family = config["model_type"]
    general: dict[str, gguf.Value] = {"general.architecture": family, "general.file_type": SIXTEEN_BITS}
    return general | {f"{family}.{key}": value for key, value in facts.items()}


def _vocabulary(config: Json, tokenizer: Json) -> dict[str, gguf.Value]:
    texts = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    texts |= {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    kinds = {token["id"]: CONTROL if token["special"] else USER_DEFINED for token in tokenizer["added_tokens"]}
    numbers = range(config["vocab_size"])
    ends = config["eos_token_id"]
    facts = {
        "model": "gpt2",
        "pre": _splitter(config, tokenizer),
        "tokens": [texts[number] for number in numbers],
        "token_type": [kinds.get(number, NORMAL) for number in numbers],
        "merges": [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]],
        "bos_token_id": config["bos_token_id"],
        "eos_token_id": ends[0] if isinstance(ends, list) else ends,
        "add_bos_token": False,
    }
    return {f"tokenizer.ggml.{key}": value for key, value in facts.items()}
