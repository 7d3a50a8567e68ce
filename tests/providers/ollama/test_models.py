import pytest

from coding_agent.core.errors import ProviderError
from coding_agent.providers import connect
from coding_agent.providers.hardware import GB, Hardware
from coding_agent.providers.ollama import models
from coding_agent.providers.ollama.cards import Card
from coding_agent.providers.ollama.embeddings import find_embedder
from coding_agent.providers.ollama.window import choose_window, largest_gpu_window
from tests.support.layouts import GEMMA4_12B, QWEN35_9B
from tests.support.ollama import Model, ScriptedOllama

EMBEDDER = Model("nomic-embed-text:latest", 10**8, ("embedding",))
INSTALLED = [
    Model("tiny:latest", 1 * GB),
    Model("chatty:14b", 14 * GB, ("completion",)),
    Model("some-coder:7b", 7 * GB),
    Model("giant:120b", 120 * GB, size=70 * GB),
    Model("far:480b", 480 * GB, remote_host="https://cloud.example"),
    EMBEDDER,
]


async def chosen(server, project, model, **settings):
    provider = await connect(server.settings(project, model=model, **settings))
    await provider.close()
    return provider.model


async def test_the_default_is_the_last_chosen_else_the_best_that_fits_and_stays_here(tmp_path):
    with ScriptedOllama(models=INSTALLED) as server:
        assert (await chosen(server, tmp_path, None)).name == "some-coder:7b"
        await chosen(server, tmp_path, "tiny")
        await chosen(server, tmp_path, "far:480b", remember_model=False)
        assert (await chosen(server, tmp_path, None)).name == "tiny"
        del server.models["tiny:latest"]
        assert (await chosen(server, tmp_path, None)).name == "some-coder:7b"


async def test_a_cloud_model_is_remote(open_provider):
    assert (await open_provider(ScriptedOllama(models=INSTALLED), model="far:480b")).model.remote


@pytest.mark.parametrize(
    ("installed", "wanted", "advice"),
    [
        (INSTALLED, "absent:7b", "ollama pull absent:7b.*some-coder:7b"),
        (INSTALLED, "nomic-embed-text", "cannot chat"),
        ([EMBEDDER], None, "coding-agent setup"),
    ],
)
async def test_each_lack_has_its_own_advice(open_provider, installed, wanted, advice):
    with pytest.raises(ProviderError, match=advice):
        await open_provider(ScriptedOllama(models=installed), model=wanted)


@pytest.mark.parametrize(
    ("billions", "hardware", "window"),
    [
        (3, Hardware(64 * GB), 8192),
        (3, Hardware(16 * GB, 12 * GB), 32_768),
        (8, Hardware(8 * GB), 8192),
        (8, Hardware(16 * GB), 32_768),
        (8, Hardware(64 * GB), 131_072),
        (30, Hardware(64 * GB, 12 * GB), 32_768),
        (8, Hardware(64 * GB, 10 * GB), 16_384),
        (8, Hardware(64 * GB, 24 * GB), 98_304),
        (8, None, 32_768),
    ],
)
def test_the_default_window_follows_the_model_and_the_memory(billions, hardware, window):
    shape = {"block_count": 32, "embedding_length": 4096, "attention.head_count": 32, "attention.head_count_kv": 8}
    facts = {"general.architecture": "llama", "general.parameter_count": billions * GB}
    facts |= {f"llama.{key}": value for key, value in shape.items()}
    card = Card("any", {"size": billions * 0.6 * GB}, {"model_info": facts})
    assert choose_window(card, None, hardware) == window


@pytest.mark.parametrize(
    ("model", "window"),
    [
        (Model(family="gemma4", layout=GEMMA4_12B, size=7_600_000_000), 73_728),
        (Model(family="qwen35", layout=QWEN35_9B, size=6_600_000_000), 114_688),
        (Model(family="unheard_of", layout=GEMMA4_12B, size=7_600_000_000), 73_728),
        (Model(family="gemma4_unified", layout={"block_count": 48}, size=7_600_000_000, format="safetensors"), 73_728),
        (Model(family="qwen3_5", layout={"block_count": 32}, size=6_600_000_000, format="safetensors"), 114_688),
    ],
)
async def test_a_12_gb_card_gets_the_window_that_fits(tmp_path, monkeypatch, model, window):
    monkeypatch.setattr(models, "this_machine", lambda: Hardware(32 * GB, 12 << 30))
    with ScriptedOllama(models=[model]) as server:
        assert (await chosen(server, tmp_path, None)).window == window


async def test_the_long_description_is_fetched_once_and_only_where_it_tells_more(tmp_path):
    with ScriptedOllama(models=[Model("plain:1b"), Model(family="gemma4", layout=GEMMA4_12B)]) as server:
        verbose, show = [], server.on_show
        server.on_show = lambda exchange, model: (verbose.append("verbose" in exchange.body), show(exchange, model))
        first, second = [(await chosen(server, tmp_path, None)).window for _ in range(2)]
    assert first == second and verbose.count(True) == 1


def test_gpt_oss_gets_a_useful_window_on_the_card_that_it_is_recommended_for():
    shape = {"block_count": 24, "head_count_kv": 8, "key_length": 64, "sliding_window": 128}
    facts = {"general.architecture": "gptoss"} | {f"gptoss.{key}": value for key, value in shape.items()}
    card, hardware = Card("gpt-oss:20b", {"size": 13.8 * GB}, {"model_info": facts}), Hardware(32 * GB, 16 << 30)
    assert choose_window(card, None, hardware) == largest_gpu_window(card, hardware) >= 32_768
    assert largest_gpu_window(card, Hardware(32 * GB)) == 0


async def test_a_capable_model_that_fits_the_gpu_beats_a_larger_one_that_does_not(tmp_path, monkeypatch):
    monkeypatch.setattr(models, "this_machine", lambda: Hardware(64 * GB, 12 * GB))
    installed = [Model("a-coder:30b", size=19 * GB), Model("b:9b", 9 * GB, size=6 * GB), Model("c-coder:3b", 3 * GB)]
    with ScriptedOllama(models=installed) as server:
        assert (await chosen(server, tmp_path, None)).name == "b:9b"


async def test_no_embedder_where_the_server_holds_one_model_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setenv("OLLAMA_MAX_LOADED_MODELS", "1")
    with ScriptedOllama(models=[Model(), EMBEDDER]) as server:
        assert await find_embedder(server.settings(tmp_path)) is None


async def test_embeddings_come_in_order(tmp_path):
    with ScriptedOllama(models=[Model(), EMBEDDER]) as server:
        embedder = await find_embedder(server.settings(tmp_path))
        vectors = await embedder.embed(["word " * count for count in range(40)])
    assert embedder.name == "nomic-embed-text" and [sum(vector) for vector in vectors] == list(range(40))


@pytest.mark.parametrize(
    ("installed", "embeddings"),
    [([Model()], True), ([Model(size=21 * GB), EMBEDDER], True), ([Model(), EMBEDDER], False)],
)
async def test_no_embedder_unless_installed_wanted_and_with_room(tmp_path, installed, embeddings):
    with ScriptedOllama(models=installed) as server:
        assert await find_embedder(server.settings(tmp_path, embeddings=embeddings)) is None
