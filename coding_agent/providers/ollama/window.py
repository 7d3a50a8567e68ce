"""Choosing the size of the window."""

from coding_agent.providers.hardware import GB, Hardware
from coding_agent.providers.ollama.cards import Card

STEP = 8192
MIN_DEFAULT_WINDOW = 8192
MIN_WINDOW = 4096
MAX_DEFAULT_WINDOW = 131_072
MODERATE = 32_768
WORKING_MEMORY = GB // 2  # Beyond the share that `Hardware` leaves free already.
CACHE_SHARE = 0.85  # Of the rest. The runner's buffers grow with the window too, and an embedding model may need room.


def choose_window(card: Card, wanted: int | None, hardware: Hardware | None) -> int:
    """Never above the trained length, where the server would cut the prompt without a word."""
    window = wanted or card.own_window or _affordable(card, hardware)
    return min(window, card.trained_window or window)


def largest_gpu_window(card: Card, hardware: Hardware | None) -> int:
    """An estimate of the largest window with which the model stays wholly on the GPU, or 0."""
    window = _fitting(card, hardware.gpu_room) if hardware else 0
    return min(window, card.trained_window or window)


def smaller_window(window: int) -> int | None:
    """The next power of two below."""
    return 1 << ((window - 1).bit_length() - 1) if window > MIN_WINDOW else None


def _affordable(card: Card, hardware: Hardware | None) -> int:
    if card.cloud:
        return MAX_DEFAULT_WINDOW
    if hardware is None:
        return MODERATE // 2 if card.small else MODERATE
    if on_gpu := _fitting(card, hardware.gpu_room):
        return min(on_gpu, MODERATE if card.small else MAX_DEFAULT_WINDOW)
    if card.small:  # Its prompts are sized by the window, and a CPU takes minutes to read a large one.
        return MIN_DEFAULT_WINDOW
    # Of a model that is split, a larger cache would push more layers off the GPU.
    largest = MODERATE if hardware.gpu_memory else MAX_DEFAULT_WINDOW
    return max(min(_fitting(card, hardware.room), largest), MIN_DEFAULT_WINDOW)


def _fitting(card: Card, room: int) -> int:
    return card.cache.tokens_in((room - card.size - WORKING_MEMORY) * CACHE_SHARE) // STEP * STEP
