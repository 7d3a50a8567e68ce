import json
import os
from pathlib import Path

import pytest

from coding_agent.core.errors import UsageError
from coding_agent.core.settings import Settings
from coding_agent.settings.loading import load_settings


@pytest.fixture
def config(home):
    folder = home / ".config/coding-agent"
    folder.mkdir(parents=True)
    return folder / "config.toml"


def test_with_no_source_the_defaults_hold(tmp_path):
    assert load_settings({"model": None}, tmp_path) == Settings(project=tmp_path)


def test_each_source_overrides_those_below_it(tmp_path, config, monkeypatch):
    config.write_text('model = "user"')
    assert load_settings({}, tmp_path).model == "user"
    (tmp_path / ".coding-agent.toml").write_text('model = "project"')
    assert load_settings({}, tmp_path).model == "project"
    (tmp_path / ".env").write_text("CODING_AGENT_MODEL=dotenv")
    assert load_settings({}, tmp_path).model == "dotenv"
    monkeypatch.setenv("CODING_AGENT_MODEL", "")
    assert load_settings({}, tmp_path).model == "dotenv"
    monkeypatch.setenv("CODING_AGENT_MODEL", "variable")
    assert load_settings({}, tmp_path).model == "variable"
    assert load_settings({"model": "flag"}, tmp_path).model == "flag"


def test_lists_add_up_and_paths_start_from_their_file(tmp_path, config):
    (config.parent / "notes").mkdir()
    (tmp_path / "lib").mkdir()
    config.write_text('allow = "make"\nadd-dir = ["notes"]')
    settings = load_settings({"allow": ["pytest"], "add_dir": ["lib"]}, tmp_path)
    assert settings.allow == ("pytest", "make")
    assert settings.add_dirs == (tmp_path / "lib", config.parent / "notes")


def test_ollamas_host_is_never_another_providers(tmp_path, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "lan")
    assert load_settings({"provider": "anthropic"}, tmp_path).host is None
    (tmp_path / ".coding-agent.toml").write_text('host = "team:8000"')
    assert load_settings({}, tmp_path, trust=True).host == "lan"
    assert load_settings({"provider": "openai"}, tmp_path, ask_trust=lambda _: True).host == "team:8000"


def test_booleans_stand_for_on_and_off(tmp_path, config):
    config.write_text('think = false\ncheck = false\nsandbox = true\nembeddings = false\ndiagnostics = "off"')
    settings = load_settings({}, tmp_path)
    assert (settings.think, settings.check, settings.sandbox) == ("off", "off", "on")
    assert (settings.embeddings, settings.diagnostics) == (False, False)


def test_servers_come_from_all_four_files_and_the_projects_win(tmp_path, config):
    config.write_text('[mcpServers.a]\ncommand = "a"')
    config.with_name("mcp.json").write_text(json.dumps({"mcpServers": {"b": {"command": "old"}}}))
    (tmp_path / ".coding-agent.toml").write_text('[mcpServers.b]\ncommand = "b"')
    (tmp_path / ".mcp.json").write_text('{"other": 1, // Theirs.\n"mcpServers": {"c": {"command": "c"},}}')
    assert load_settings({}, tmp_path, trust=True).mcp_servers == {name: {"command": name} for name in "abc"}


def test_files_saved_on_windows_are_read(tmp_path):
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfCODING_AGENT_MODEL=m:7b\r\nSHOP=caf\xe9\r\n")
    (tmp_path / ".coding-agent.toml").write_bytes(b"\xef\xbb\xbfcontext = 4096\r\nmax-steps = 7\r\n")
    settings = load_settings({}, tmp_path)
    assert (settings.model, settings.context, settings.max_steps) == ("m:7b", 4096, 7)


def test_a_dotenv_is_neither_exported_nor_expanded(tmp_path):
    (tmp_path / ".env").write_text("SHOP_TOKEN=1\nnot a setting at all\nexport CODING_AGENT_MODEL=${HOME}")
    assert load_settings({}, tmp_path).model == "${HOME}"
    assert "SHOP_TOKEN" not in os.environ


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_a_dotenv_that_is_no_file_is_passed_over(tmp_path, make):
    make(tmp_path / ".env")
    assert load_settings({}, tmp_path) == Settings(project=tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (".coding-agent.toml", b'modle = "x"', "modle.*Did you mean mode or model"),
        (".coding-agent.toml", b'mode = "fast"', "mode in .* must be plan, ask, edit or auto, not 'fast'"),
        (".coding-agent.toml", b"context = true", "whole number"),
        (".coding-agent.toml", b"allow = [1]", "allow in .* must be some text"),
        (".coding-agent.toml", b"\nmodel = llama", "line 2"),
        (".coding-agent.toml", b"yes = true", "Use --yes"),
        (".coding-agent.toml", 'model = "x"'.encode("utf-16"), "UTF-8"),
        (".env", "CODING_AGENT_MODEL=x".encode("utf-16"), "UTF-8"),
        (".env", b"CODING_AGENT_CONTEXT=8k", "CODING_AGENT_CONTEXT in .*8k"),
        (".env", b"CODING_AGENT_MODLE=x", "Did you mean CODING_AGENT_MODE"),
        (".env", b'A=1\nOLLAMA_HOST="open', "Line 2"),
        (".env", b"PROJECT_DIR=gone", "no folder"),
        (".mcp.json", b"[1]", "one object"),
        (".mcp.json", b'{"mcpServers": {"a": 1}}', "table of servers"),
        pytest.param(".env", b"#" * 1_000_001, "limit", id="huge"),
    ],
)
def test_a_mistake_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=message):
        load_settings({}, tmp_path, trust=True)


def test_the_shipped_example_names_the_model_of_the_shipped_modelfile(tmp_path):
    checkout = Path(__file__).parents[2]
    (tmp_path / "shop").mkdir()
    (tmp_path / ".env").write_text((checkout / ".env.example").read_text().replace("/path/to/your/project", "shop"))
    settings = load_settings({}, tmp_path, trust=True)
    assert settings.project == (tmp_path / "shop").resolve()
    assert f"ollama create {settings.model} -f Modelfile" in (checkout / "Modelfile").read_text()
