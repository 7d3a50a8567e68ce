"""Choosing the size of the window."""

from coding_agent.providers.hardware import GB, Hardware
from coding_agent.providers.ollama.cards import Card

SIZES = (65_536, 32_768, 16_384, 8192, 4096)
SMALLEST_DEFAULT = 8192
WORKING_MEMORY = GB


def choose_window(card: Card, wanted: int | None, hardware: Hardware | None) -> int:
    """Never above the trained length, where the server would cut the prompt without a word."""
    window = wanted or card.own_window or _affordable(card, hardware)
    return min(window, card.trained_window or window)


def smaller_window(window: int) -> int | None:
    return next((size for size in SIZES if size < window), None)


def _affordable(card: Card, hardware: Hardware | None) -> int:
    if card.cloud:
        return SIZES[0]
    if hardware is None:
        return 16_384 if card.small else 32_768
    on_gpu = card.size + WORKING_MEMORY <= hardware.gpu_room
    # Results are sized by the window, and a CPU takes minutes to read a large one.
    useful = (SIZES[0] if on_gpu else 32_768) // (4 if card.small else 1)
    spare = (hardware.gpu_room if on_gpu else hardware.room) - card.size - WORKING_MEMORY
    fitting = (size for size in SIZES if size <= useful and size * card.cache_bytes <= spare)
    return max(next(fitting, 0), SMALLEST_DEFAULT)
