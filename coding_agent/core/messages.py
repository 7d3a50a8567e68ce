"""What goes to a model and comes back, in a form that every provider can translate."""

import secrets
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
Effect = Literal["reads", "edits", "runs", "unknown"]

SMALL_MODEL = 6_500_000_000  # Parameters. Under this a model is guided; those sold as 7B start at about 6.7 billion.
IMAGE_NOT_SHOWN = "[Not shown: this model cannot see images.]"


@dataclass(frozen=True)
class ToolSchema:
    """What a tool says of itself. Only the first three fields are sent to a model."""

    name: str
    description: str
    parameters: Json
    effect: Effect = "unknown"
    aliases: tuple[str, ...] = ()  # What other agents call the same tool.
    advertised: bool = True  # Otherwise it costs no tokens, and serves the models that were trained to call it.


@dataclass(frozen=True)
class Image:
    media_type: str  # image/png, image/jpeg, image/gif or image/webp.
    data: str = field(repr=False)  # Base64.

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Json
    id: str = field(default_factory=lambda: f"call_{secrets.token_hex(4)}")


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    thinking: str = ""
    calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None  # The call whose result a tool message carries.
    blocks: tuple[Json, ...] = ()  # What a provider wants back untouched, such as signed thinking.
    images: tuple[Image, ...] = ()  # On user and tool messages, and only for a model with vision.
    reminder: bool = False  # A user message that we wrote in the middle of a turn, not the user.


@dataclass(frozen=True)
class Request:
    """One system message comes first, and a user or tool message last."""

    messages: tuple[Message, ...]
    max_tokens: int
    tools: tuple[ToolSchema, ...] = ()
    format: Json | None = None  # A JSON schema that constrains the reply. The model never sees it.
    prefill: str = ""  # The reply's opening, where the provider can continue one. The reply does not repeat it.
    stop: tuple[str, ...] = ()  # Sent only along with the prefill, since it would cut a reply that lacks it.
    temperature: float | None = None
    seed: int | None = None  # Makes a sampled reply repeatable, where the server can.
    brief: bool = False  # Skip thinking where the model can, unless the user asked for it.
    shown: bool = True  # Whether the reply is meant for the user's eyes.


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0  # Cached ones included.
    output_tokens: int = 0
    prompt_seconds: float = 0.0
    output_seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.output_tokens + other.output_tokens,
            self.prompt_seconds + other.prompt_seconds,
            self.output_seconds + other.output_seconds,
        )


@dataclass(frozen=True)
class Reply:
    message: Message
    cut_off: bool = False
    usage: Usage = Usage()


@dataclass(frozen=True)
class ModelInfo:
    """What a session needs to know of its model. It is fixed until the model changes."""

    name: str
    provider: str
    window: int
    parameters: int | None = None
    native_tools: bool = True  # False if the template lacks the tools, or loses them after a result.
    constrains: bool = True  # Whether the server honours `Request.format`.
    thinks: bool = False
    system: str = ""  # The model's own system text, which ours would otherwise replace.
    remote: bool = False  # Whether prompts leave this machine.
    vision: bool = False
    digest: str = ""  # Of the weights and template, where the server tells.
