"""The models that we recommend, from Ollama's registry."""

from dataclasses import dataclass

from coding_agent.providers.hardware import GB, Hardware


@dataclass(frozen=True)
class Offer:
    name: str
    size: float
    gpu_memory: float  # With which it runs wholly on the GPU, a useful window included.
    memory: float | None  # With which it suits a CPU. None if it is too slow on any.


CATALOG = (
    Offer("qwen3-coder:30b", 19 * GB, gpu_memory=23 * GB, memory=32 * GB),
    Offer("gpt-oss:20b", 14 * GB, gpu_memory=16 * GB, memory=None),
    Offer("qwen3.5:9b", 6.6 * GB, gpu_memory=11 * GB, memory=None),
    Offer("qwen3:4b-instruct", 2.5 * GB, gpu_memory=5 * GB, memory=7 * GB),
    Offer("qwen2.5-coder:1.5b", 1 * GB, gpu_memory=0, memory=0),
)


def recommend(hardware: Hardware | None) -> Offer:
    """The strongest model that suits the machine. Of another machine we assume little."""
    has = hardware or Hardware(8 * GB)
    return next(
        offer
        for offer in CATALOG
        if has.gpu_memory >= offer.gpu_memory or (offer.memory is not None and has.memory >= offer.memory)
    )
