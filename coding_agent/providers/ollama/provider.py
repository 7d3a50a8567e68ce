"""The provider for Ollama."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Self

from coding_agent.core.events import Notice, Waiting
from coding_agent.core.messages import Json, Message, ModelInfo, Request
from coding_agent.core.ports import Streamed
from coding_agent.core.settings import Settings, chosen_sampling
from coding_agent.providers.formats import FormatFallback
from coding_agent.providers.functions import encode_tool
from coding_agent.providers.ollama import models, templates
from coding_agent.providers.ollama.cards import Card
from coding_agent.providers.ollama.client import Client
from coding_agent.providers.ollama.errors import Stuttered
from coding_agent.providers.ollama.runner import Runner, load_options
from coding_agent.providers.ollama.templates import Prefill
from coding_agent.providers.ollama.versions import MLX_FORMATS_FROM
from coding_agent.providers.ollama.window import choose_window
from coding_agent.providers.ollama.wire import OllamaReply, encode_message, encode_messages
from coding_agent.providers.partial_reply import THINKING_TOKENS
from coding_agent.providers.retries import with_retries
from coding_agent.providers.server_errors import RolesMustAlternate
from coding_agent.providers.turns import TurnTaking
from coding_agent.storage.preferences import recall, remember

THINK_LEVELS = ("minimal", "low", "medium", "high", "xhigh", "max")
QWEN_CODING_TEMPERATURE = 0.6  # Its makers' advice. The library's models ship with their preset for chat, 1.


class OllamaProvider:
    def __init__(self, runner: Runner, native_tools: bool, settings: Settings, ignores_formats: bool) -> None:
        self.runner = runner
        self.think = settings.think
        self.model = ModelInfo(
            name=runner.card.name,
            provider="ollama",
            window=runner.window,
            parameters=runner.card.parameters,
            native_tools=native_tools,
            constrains=not runner.card.cloud,
            thinks=runner.card.can("thinking"),
            system=runner.card.shown.get("system") or "",
            remote=runner.card.cloud or not runner.client.local,
            vision=runner.card.can("vision"),
            digest=runner.card.digest,
        )
        self._expected_window = settings.context or runner.first_window
        self._sampling = chosen_sampling(settings, runner.card.name)
        self._turns = TurnTaking(self._send)
        self._formats = FormatFallback(self._turns.stream, ignores_formats)
        self._thinks_regardless: bool | None = None
        self._prefill: Prefill | None = None
        self._result_after: set[str] | None = None

    @classmethod
    async def open(cls, settings: Settings) -> Self:
        client = Client(settings.host)
        try:
            card = await models.choose_model(client, settings.model)
            hardware = await models.hardware_of(client)
            window = choose_window(card, settings.context, hardware)
            runner = Runner(client, card, window, settings.context is None, settings.stall_seconds)
            runner.load_options = await load_options(client, card, hardware)
            ignores_formats = card.cloud or (card.on_mlx and await client.version() < MLX_FORMATS_FROM)
            guessed_small = card.small and not recall("protocol", card.digest)
            guided = settings.tool_calls == "guided" or (settings.tool_calls == "auto" and guessed_small)
            native_tools = card.can("tools") and (guided or await templates.keeps_tools(runner))
            if settings.model and settings.remember_model:
                remember("last_model", client.address, card.name)
        except BaseException:
            await client.close()
            raise
        return cls(runner, native_tools, settings, ignores_formats)

    def stream(self, request: Request) -> AsyncGenerator[Streamed, None]:
        return self._formats.stream(request)

    async def warm_up(self, request: Request) -> None:
        if self.runner.card.cloud:
            return
        with suppress(RolesMustAlternate):  # The first real request adapts to that.
            await self.runner.read(await self._prompt(self._turns.fit(request)))
        self.model = replace(self.model, window=self.runner.window)

    async def list_models(self) -> list[str]:
        client = self.runner.client
        return [card.name for card in await models.chat_models(client, await models.installed(client))]

    async def close(self) -> None:
        await self.runner.client.close()

    async def gpu_share(self) -> float | None:
        """How much of the loaded model is on the GPU, from 0 to 1. None if the server does not tell."""
        placement = await self.runner.placement() or {}
        return (placement.get("size_vram") or 0) / placement["size"] if placement.get("size") else None

    def _send(self, request: Request) -> AsyncGenerator[Streamed, None]:
        return with_retries(lambda: self._attempt(request))

    async def _attempt(self, request: Request) -> AsyncGenerator[Streamed, None]:
        yield Waiting("reading" if self.runner.card.cloud or await self.runner.placement() else "loading")
        reply = OllamaReply()
        try:
            endpoint, fields = await self._encode(request)
            async with aclosing(self.runner.stream(endpoint, fields)) as chunks:
                async for chunk in chunks:
                    for event in reply.read(chunk):
                        yield event
                    if "stop" in fields["options"] and reply.end_at(request.stop):  # The MLX runner writes on.
                        break
        except Stuttered:
            reply.ended = reply.cut_off = True
        finally:
            self.model = replace(self.model, window=self.runner.window)
        finished = reply.finish()
        self.runner.stall_limit.learn(finished.usage)
        if self._expected_window != self.model.window:
            yield self._window_notice()
        yield finished

    async def _encode(self, request: Request) -> tuple[str, Json]:
        """The endpoint and its fields."""
        card = self.runner.card
        fields = await self._prompt(request)
        thinking = bool(fields["think"])
        options = self._options(request, thinking)
        common: Json = {"options": options}
        if request.format is not None:
            common["format"] = request.format
        prefill = await self._way_to_prefill() if request.prefill and not thinking else Prefill.NOT_AT_ALL
        stop = {"stop": [*request.stop, *card.stops]} if request.stop else {}  # Ours would replace the model's own.
        if prefill is Prefill.AS_MESSAGE:
            fields["messages"].append(encode_message(Message("assistant", request.prefill)))
            options |= stop
        if not (self._needs_raw_prompt(request, prefill, thinking) and (prompt := await self.runner.render(fields))):
            return "chat", fields | common
        if prefill is Prefill.AFTER_RAW_PROMPT:
            prompt += request.prefill
            options |= stop
        return "generate", {"prompt": prompt, "raw": True, "think": False} | common

    def _options(self, request: Request, thinking: bool) -> Json:
        options = sampling_options(self.runner.card, self._sampling, request.temperature)
        if request.seed is not None:
            options["seed"] = request.seed
        options["num_predict"] = request.max_tokens + (THINKING_TOKENS if thinking else 0)
        return options

    def _needs_raw_prompt(self, request: Request, prefill: Prefill, thinking: bool) -> bool:
        if any(message.images for message in request.messages):
            return False
        if prefill is Prefill.AFTER_RAW_PROMPT:
            return True
        # With a built-in parser, /api/chat applies a format only once thinking ends, so never if it is off.
        return request.format is not None and self.model.thinks and self.runner.card.built_in and not thinking

    async def _prompt(self, request: Request) -> Json:
        fields: Json = {"think": await self._think(request)}
        fields["messages"] = encode_messages(request.messages, await self._roles_before_a_result(request))
        if request.tools:
            fields["tools"] = list(map(encode_tool, request.tools))
        return fields

    async def _think(self, request: Request) -> bool | str:
        """Thinking that cannot be turned off is asked for, or the server would pass it off as the answer."""
        if think := think_value(self.runner.card, self.think or ("off" if request.brief else "on")):
            return think
        if request.format is not None:  # A grammar leaves no room for thinking, and nor does a prefill.
            return False
        if request.prefill and await self._way_to_prefill() is not Prefill.NOT_AT_ALL:
            return False
        if self._thinks_regardless is None:
            self._thinks_regardless = await templates.thinks_regardless(self.runner)
        return self._thinks_regardless

    async def _roles_before_a_result(self, request: Request) -> set[str]:
        if not (self.model.thinks and request.tools and any(message.reminder for message in request.messages)):
            return set()
        if self._result_after is None:
            self._result_after = await templates.roles_before_a_result(self.runner)
        return self._result_after

    async def _way_to_prefill(self) -> Prefill:
        self._prefill = self._prefill or await templates.way_to_prefill(self.runner)
        return self._prefill

    def _window_notice(self) -> Notice:
        expected = self._expected_window
        self._expected_window = self.model.window
        untrained = expected > (self.runner.card.trained_window or expected)
        reason = f"{self.model.name} was trained on no more" if untrained else "more did not fit in memory"
        return Notice(f"The window is {self.model.window:,} tokens, not {expected:,}: {reason}.", warning=True)


def think_value(card: Card, wanted: str) -> bool | str:
    """What to send for "on", "off" or a level. A level that the model lacks becomes its nearest."""
    levels = [level for level in THINK_LEVELS if level in card.think_values]
    if not card.can("thinking") or (wanted == "off" and not card.always_thinks):
        return False
    if not levels or (wanted == "on" and True in card.think_values):
        return True
    if wanted == "on" and card.default_think in levels:
        return str(card.default_think)
    rank = THINK_LEVELS.index({"off": "minimal", "on": "medium"}.get(wanted, wanted))
    return min(levels, key=lambda level: abs(THINK_LEVELS.index(level) - rank))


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
