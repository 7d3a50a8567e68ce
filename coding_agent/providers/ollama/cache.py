"""The memory that a model's window takes, from the layout of its layers."""

from dataclasses import dataclass
from typing import Self

from coding_agent.core.messages import Json

USUAL_BYTES_PER_TOKEN = 128 * 1024
SLIDING_MARGIN = 4096  # Tokens that a sliding layer keeps beyond its window, so that a prompt can be rewound.
# Every nth layer sees the whole window. These families' files do not say so.
FULL_LAYER_EVERY = {"gptoss": 2, "gpt-oss": 2, "gemma2": 2, "gemma3": 6, "cohere2": 4}


def _gemma4(sliding_heads: int, full_heads: int, window: int, full_every: int = 6, shared: int = 0) -> Json:
    return {
        "head_count_kv": [sliding_heads] * (full_every - 1) + [full_heads],
        "key_length": 512,
        "key_length_swa": 256,
        "sliding_window": window,
        "sliding_window_pattern": full_every,
        "shared_kv_layers": shared,
    }


# The MLX runner tells only a model's family and its number of layers, so the rest is from the makers' configurations.
GEMMA4_BY_LAYERS = {
    35: _gemma4(1, 1, 512, full_every=5, shared=20),  # E2B
    42: _gemma4(2, 2, 512, shared=18),  # E4B
    48: _gemma4(8, 1, 1024),  # 12B
    30: _gemma4(8, 2, 1024),  # 26B
    60: _gemma4(16, 4, 1024),  # 31B
}
QWEN35 = {"full_attention_interval": 4, "key_length": 256, "head_count_kv": 4}
QWEN35_MOE = QWEN35 | {"head_count_kv": 2}


@dataclass(frozen=True)
class CacheLayout:
    """Keys and values of 16 bits. A sliding layer takes a fixed amount, and a recurrent one next to nothing."""

    bytes_per_token: int
    fixed_bytes: int = 0

    @classmethod
    def of(cls, family: str, model_info: Json) -> Self:
        facts = {key.removeprefix(f"{family}.").removeprefix("attention."): value for key, value in model_info.items()}
        if withheld_arrays(model_info) or not facts.get("key_length"):
            facts |= _known_layout(family, facts.get("block_count") or 0)
        layers = range((facts.get("block_count") or 0) - (facts.get("shared_kv_layers") or 0))
        full = sum(_layer_bytes(facts, n, "") for n in layers if not _slides(facts, family, n))
        sliding = sum(_layer_bytes(facts, n, "_swa") for n in layers if _slides(facts, family, n))
        return cls(full or USUAL_BYTES_PER_TOKEN, sliding * ((facts.get("sliding_window") or 0) + SLIDING_MARGIN))

    def size(self, window: int) -> int:
        return self.fixed_bytes + window * self.bytes_per_token

    def tokens_in(self, room: float) -> int:
        return max(int(room - self.fixed_bytes) // self.bytes_per_token, 0)


def withheld_arrays(model_info: Json) -> list[str]:
    """The keys of the layout that have a value for each layer. /api/show leaves those out unless it is verbose."""
    prefix = f"{model_info.get('general.architecture')}.attention."
    return [key for key, value in model_info.items() if key.startswith(prefix) and value in (None, [])]


def _known_layout(family: str, layers: int) -> Json:
    name = family.replace("_", "")
    if name.startswith("gemma4"):
        return GEMMA4_BY_LAYERS.get(layers, {})
    if name.startswith("qwen35moe"):
        return QWEN35_MOE
    return QWEN35 if name.startswith("qwen35") else {}


def _slides(facts: Json, family: str, layer: int) -> bool:
    pattern = facts.get("sliding_window_pattern") or FULL_LAYER_EVERY.get(family)
    if not (pattern and facts.get("sliding_window")):
        return False
    return bool(pattern[layer % len(pattern)] if isinstance(pattern, list) else (layer + 1) % pattern)


def _layer_bytes(facts: Json, layer: int, suffix: str) -> int:
    def number(key: str) -> int:
        value = facts.get(key) or 0
        return int(value[layer % len(value)] if isinstance(value, list) else value)

    if (layer + 1) % (number("full_attention_interval") or 1):
        return 0
    if number("kv_lora_rank"):  # One compressed vector stands for the keys and values of all heads.
        return 2 * (number("kv_lora_rank") + number("rope.dimension_count"))
    heads = number("head_count_kv") if facts.get("head_count_kv") else number("head_count")
    usual = number("embedding_length") // max(number("head_count"), 1)
    keys = number(f"key_length{suffix}") or number("key_length") or usual
    values = number(f"value_length{suffix}") or number("value_length") or keys
    return 2 * heads * (keys + values)
