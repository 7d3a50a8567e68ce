"""The `sampling` setting: a table of options for each model."""

from math import inf

Tables = dict[str, dict[str, float]]

RANGES = {
    "temperature": (0, 2),
    "top_p": (0, 1),
    "top_k": (0, inf),
    "min_p": (0, 1),
    "repeat_penalty": (0, 2),
    "presence_penalty": (-2, 2),
    "frequency_penalty": (-2, 2),
}
EXAMPLE = 'a table for each model, as in [sampling."qwen3.5:9b"]'


def parse_sampling(value: object) -> Tables:
    if not isinstance(value, dict) or not all(isinstance(options, dict) for options in value.values()):
        raise ValueError(EXAMPLE)
    return {model: dict(_option(*pair) for pair in options.items()) for model, options in value.items()}


def add_sampling(earlier: Tables, later: Tables) -> Tables:
    """Earlier tables stay first, and their options win."""
    return {model: later.get(model, {}) | earlier.get(model, {}) for model in earlier | later}


def _option(key: str, value: object) -> tuple[str, float]:
    name = key.replace("-", "_")
    if name not in RANGES:
        raise ValueError(f"{EXAMPLE}, with any of {', '.join(RANGES)} ({key!r:.40} is none of these)")
    low, high = RANGES[name]
    if name == "top_k" and not (type(value) is int and value >= low):
        raise ValueError("a table in which top_k is a whole number")
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise ValueError(f"a table in which {key} is a number from {low} to {high}")
    return name, value
