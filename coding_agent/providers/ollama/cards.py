"""What the server says of a model."""

import ast
import re
from dataclasses import dataclass

from coding_agent.core.messages import SMALL_MODEL, Json
from coding_agent.providers.hosts import is_cloud_model
from coding_agent.providers.ollama.cache import CacheLayout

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
    def digest(self) -> str:
        return str(self.listed.get("digest") or "")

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
        return self._facts.get(f"{self.family}.context_length") or None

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
    def think_values(self) -> list[bool | str]:
        """What the model takes for `think`. Older servers do not tell."""
        usual = ["low", "medium", "high"] if self.family in ("gptoss", "gpt-oss") else [False, True]
        return list((self.shown.get("thinking") or {}).get("values") or usual)

    @property
    def default_think(self) -> bool | str | None:
        return (self.shown.get("thinking") or {}).get("default")

    @property
    def always_thinks(self) -> bool:
        return self.can("thinking") and False not in self.think_values

    @property
    def tuned_to_think(self) -> bool:
        """Such as qwen3:4b, which is Qwen3-4B-Thinking."""
        return "thinking" in str(self._facts.get("general.finetune")).lower()

    @property
    def on_mlx(self) -> bool:
        return (self.shown.get("details") or {}).get("format") == "safetensors"

    @property
    def recurrent(self) -> bool:
        """Whether some layers keep one running state, which a server cannot rewind to any token that it likes."""
        return any(key.startswith((f"{self.family}.ssm.", f"{self.family}.shortconv.")) for key in self._facts)

    @property
    def cache(self) -> CacheLayout:
        return CacheLayout.of(self.family, self._facts)

    def can(self, capability: str) -> bool:
        return capability in (self.shown.get("capabilities") or ["completion"])

    def runs_as(self, entry: Json) -> bool:
        """Models made from the same weights share an entry in /api/ps, under the name that was loaded first."""
        theirs = entry.get("details") or {}
        ours = self.shown.get("details") or {}
        alike = bool(ours) and all(theirs.get(key) == ours.get(key) for key in WEIGHT_TRAITS)
        return alike or entry["name"].lower() in (self.name.lower(), f"{self.name.lower()}:latest")

    def option(self, name: str) -> list[str]:
        """The values of a Modelfile PARAMETER."""
        return re.findall(rf"^{name} +(.+)$", self.shown.get("parameters") or "", re.MULTILINE)

    @property
    def _facts(self) -> Json:
        return self.shown.get("model_info") or {}
