"""The models that we recommend, from Ollama's registry."""

from dataclasses import dataclass
from math import inf

from coding_agent.providers.hardware import GB, Hardware


@dataclass(frozen=True)
class Offer:
    name: str
    size: float
    gpu_memory: float = inf  # With which it runs wholly on the GPU, a useful window included.
    memory: float = inf  # With which it suits a CPU.


# The best first. A model that chooses its own tools and fits the GPU whole comes before a larger one on the CPU.
CATALOG = (
    Offer("qwen3.8:27b", 18 * GB, gpu_memory=23 * GB),
    Offer("gpt-oss:20b", 14 * GB, gpu_memory=16 * GB),
    Offer("gemma4:12b", 7.6 * GB, gpu_memory=12 * GB),
    Offer("qwen3.5:9b", 6.6 * GB, gpu_memory=10 * GB),
    Offer("qwen3-coder:30b", 19 * GB, memory=32 * GB),  # Only 3B of its parameters work on each token.
    Offer("qwen3:4b-instruct", 2.5 * GB, gpu_memory=5 * GB, memory=7 * GB),
    Offer("qwen2.5-coder:1.5b", 1 * GB, memory=0),
)


def recommendations(hardware: Hardware | None) -> list[Offer]:
    """The models that suit the machine, the strongest first. Of another machine we assume little."""
    has = hardware or Hardware(8 * GB)
    return [offer for offer in CATALOG if has.gpu_memory >= offer.gpu_memory or has.memory >= offer.memory]
