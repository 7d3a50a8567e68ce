"""How a model is asked to think and to choose its tokens."""

from coding_agent.core.messages import Json
from coding_agent.providers.ollama.cards import Card

LEVELS = ("minimal", "low", "medium", "high", "xhigh", "max")
QWEN_CODING_TEMPERATURE = 0.6  # Its makers' advice. The library's models ship with their preset for chat, 1.


def think_value(card: Card, wanted: str) -> bool | str:
    """What to send for "on", "off" or a level. A level that the model lacks becomes its nearest."""
    levels = [level for level in LEVELS if level in card.think_values]
    if not card.can("thinking") or (wanted == "off" and not card.always_thinks):
        return False
    if not levels or (wanted == "on" and True in card.think_values):
        return True
    if wanted == "on" and card.default_think in levels:
        return str(card.default_think)
    rank = LEVELS.index({"off": "minimal", "on": "medium"}.get(wanted, wanted))
    return min(levels, key=lambda level: abs(LEVELS.index(level) - rank))


def sampling_options(card: Card, chosen: Json, temperature: float | None) -> Json:
    """Return a request's sampling options, with no penalties by default.

    Editing is mostly copying, which penalties on repeated tokens punish.
    """
    options: Json = {"presence_penalty": 0.0}
    if not card.option("repeat_penalty"):
        options["repeat_penalty"] = 1.0
    if card.family.startswith(("qwen35", "qwen3_5")) and card.option("temperature") == ["1"]:
        options["temperature"] = QWEN_CODING_TEMPERATURE
    return options | chosen | ({} if temperature is None else {"temperature": temperature})
