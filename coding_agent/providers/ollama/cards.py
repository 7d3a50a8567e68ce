"""What the server says of a model."""

import ast
import re
from dataclasses import dataclass

from coding_agent.core.messages import SMALL_MODEL, Json
from coding_agent.providers.hosts import is_cloud_model

USUAL_CACHE_BYTES = 128 * 1024
WEIGHT_TRAITS = ("family", "parameter_size", "quantization_level")


@dataclass(frozen=True)
class Card:
    """A model's entry in /api/tags and its description from /api/show. Any field of either may be missing."""

    name: str
    listed: Json
    shown: Json

    @property
    def size(self) -> int:
        return int(self.listed.get("size") or 0)

    @property
    def cloud(self) -> bool:
        return bool(self.listed.get("remote_host") or self.shown.get("remote_host")) or is_cloud_model(self.name)

    @property
    def family(self) -> str:
        return str(self._facts.get("general.architecture", ""))

    @property
    def parameters(self) -> int | None:
        return self._facts.get("general.parameter_count") or None

    @property
    def small(self) -> bool:
        return self.parameters is not None and self.parameters < SMALL_MODEL

    @property
    def trained_window(self) -> int | None:
        return self._number("context_length") or None

    @property
    def own_window(self) -> int | None:
        return next((int(value) for value in self.option("num_ctx")), None)

    @property
    def stops(self) -> list[str]:
        return [ast.literal_eval(value) if value.startswith('"') else value for value in self.option("stop")]

    @property
    def built_in(self) -> bool:
        """Whether code in the server, and not a template, writes the prompt and reads the reply."""
        return bool(re.search(r"^(RENDERER|PARSER) \S+$", self.shown.get("modelfile", ""), re.MULTILINE))

    @property
    def thinks_in_levels(self) -> bool:
        """Such a model ignores true and false, and cannot stop thinking."""
        return self.family in ("gptoss", "gpt-oss")

    @property
    def cache_bytes(self) -> int:
        """The memory that one token of the window takes: 16-bit keys and values in every layer."""
        heads = self._number("attention.head_count")
        head_size = self._number("attention.key_length") or self._number("embedding_length") // max(heads, 1)
        shared_heads = self._number("attention.head_count_kv")
        return 4 * self._number("block_count") * shared_heads * head_size or USUAL_CACHE_BYTES

    def can(self, capability: str) -> bool:
        return capability in (self.shown.get("capabilities") or ["completion"])

    def runs_as(self, entry: Json) -> bool:
        """Models made from the same weights share an entry in /api/ps, under the name that was loaded first."""
        theirs, ours = entry.get("details") or {}, self.shown.get("details") or {}
        alike = bool(ours) and all(theirs.get(key) == ours.get(key) for key in WEIGHT_TRAITS)
        return alike or entry["name"].lower() in (self.name.lower(), f"{self.name.lower()}:latest")

    def option(self, name: str) -> list[str]:
        """The values of a Modelfile PARAMETER."""
        return re.findall(rf"^{name} +(.+)$", self.shown.get("parameters") or "", re.MULTILINE)

    @property
    def _facts(self) -> Json:
        return self.shown.get("model_info") or {}

    def _number(self, key: str) -> int:
        value = self._facts.get(f"{self.family}.{key}")
        return value if isinstance(value, int) else 0
