"""What we remember of models: the last one chosen on each server, and what probes and `bench` showed."""

from collections.abc import Mapping
from typing import Any, Literal

from coding_agent.core.messages import ModelInfo
from coding_agent.storage.places import data_dir
from coding_agent.storage.versioned import VersionedFile

Topic = Literal["last_model", "keeps_tools", "cache_layout", "protocol", "mentioned", "server"]


def recall(topic: Topic, key: str) -> Any:
    return _document().load().get(topic, {}).get(key)


def remember(topic: Topic, key: str, value: Any) -> None:
    document = _document()
    fields = document.load()
    if fields.setdefault(topic, {}).get(key) != value:
        fields[topic][key] = value
        document.save(fields)


def remember_protocol(model: ModelInfo, protocol: str, passes: Mapping[str, tuple[int, int]]) -> None:
    """`passes` has, for each protocol, the tasks passed and those attempted."""
    remember("protocol", _identity(model), {"name": protocol, **passes})


def recall_protocol(model: ModelInfo) -> tuple[str, dict[str, tuple[int, int]]] | None:
    match recall("protocol", _identity(model)):
        case {"name": "guided" | "native" as name, "guided": [guided, of_guided], "native": [native, of_native]}:
            return name, {"guided": (guided, of_guided), "native": (native, of_native)}
    return None


def _identity(model: ModelInfo) -> str:
    """Return the key that a model is remembered under.

    A name can come to mean other weights, so it serves only where the server tells no digest.
    """
    return model.digest or f"{model.provider}/{model.name}"


def _document() -> VersionedFile:
    return VersionedFile(data_dir() / "preferences.json", version=1)
