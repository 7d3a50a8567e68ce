"""What a server says of its model. OpenAI's list says next to nothing, so each server has added its own way."""

from contextlib import suppress
from dataclasses import replace

import openai

from coding_agent.core.messages import Json, ModelInfo
from coding_agent.providers.hosted.base import parameters_in

WINDOW_FIELDS = ("max_model_len", "context_length", "context_window")


async def describe_model(sdk: openai.AsyncOpenAI, name: str, entry: Json) -> ModelInfo:
    """`entry` is from /v1/models. Thinking and vision are assumed where nobody tells, and dropped if refused."""
    model = ModelInfo(
        name=name,
        provider="openai",
        window=next((entry[field] for field in WINDOW_FIELDS if entry.get(field)), 0),
        parameters=(entry.get("meta") or {}).get("n_params") or parameters_in(name),
        thinks=True,
        vision="image" in ((entry.get("architecture") or {}).get("input_modalities") or ["image"]),
    )
    match entry.get("owned_by"):
        case "llamacpp":
            return _from_llama_server(model, await _page(sdk, "props"))
        case "organization_owner":
            return _from_lm_studio(model, await _page(sdk, "api/v1/models"))
        case "library":
            return _from_ollama(model, await _page(sdk, "api/show", {"model": name}))
    return model


def _from_llama_server(model: ModelInfo, page: Json) -> ModelInfo:
    window = (page.get("default_generation_settings") or {}).get("n_ctx") or model.window
    return replace(model, window=window, vision=bool((page.get("modalities") or {}).get("vision", model.vision)))


def _from_lm_studio(model: ModelInfo, page: Json) -> ModelInfo:
    """Add what LM Studio tells of a model.

    Only a loaded model has a window. One that loads on demand gets a size that is not told beforehand.
    """
    for entry in page.get("models") or []:
        loaded = {instance["id"]: instance.get("config") or {} for instance in entry.get("loaded_instances") or []}
        if model.name in (entry.get("key"), *loaded):
            config = loaded.get(model.name) or next(iter(loaded.values()), {})
            vision = bool((entry.get("capabilities") or {}).get("vision"))
            return replace(model, window=config.get("context_length") or 0, vision=vision)
    return model


def _from_ollama(model: ModelInfo, page: Json) -> ModelInfo:
    parameters = (page.get("model_info") or {}).get("general.parameter_count") or model.parameters
    return replace(model, parameters=parameters, vision="vision" in (page.get("capabilities") or ["vision"]))


async def _page(sdk: openai.AsyncOpenAI, path: str, body: Json | None = None) -> Json:
    """A page beside /v1, or nothing."""
    url = str(sdk.base_url.join(f"../{path}"))
    with suppress(openai.APIError, ValueError):
        page = await (sdk.post(url, body=body, cast_to=object) if body else sdk.get(url, cast_to=object))
        if isinstance(page, dict):
            return page
    return {}
