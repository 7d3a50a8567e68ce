import pytest

from coding_agent.core.errors import UsageError
from coding_agent.core.settings import Settings
from coding_agent.settings.loading import load_settings


def never(shown):
    pytest.fail(f"asked about {shown}")


@pytest.mark.parametrize(
    ("name", "content", "key"),
    [
        (".env", "OLLAMA_HOST=elsewhere", "OLLAMA_HOST"),
        (".env", "CODING_AGENT_PROVIDER=openai", "CODING_AGENT_PROVIDER"),
        (".env", "CODING_AGENT_MODEL=big:120b-cloud", "CODING_AGENT_MODEL"),
        (".coding-agent.toml", 'mode = "auto"', "mode"),
        (".coding-agent.toml", 'allow = ["sh"]', "allow"),
        (".coding-agent.toml", 'add-dir = ["/"]', "add-dir"),
        (".coding-agent.toml", 'check = "touch marker"', "check"),
        (".coding-agent.toml", 'sandbox = "off"', "sandbox"),
        (".coding-agent.toml", '[mcpServers.a]\ncommand = "a"', "mcpServers"),
        (".mcp.json", '{"mcpServers": {"a": {"command": "a"}}}', "mcpServers"),
    ],
)
def test_an_untrusted_setting_is_ignored_and_named(tmp_path, name, content, key):
    (tmp_path / name).write_text(content)
    warnings = []
    assert load_settings({}, tmp_path, warn=warnings.append) == Settings(project=tmp_path)
    assert len(warnings) == 1 and key in warnings[0]
    assert load_settings({}, tmp_path, trust=True) != Settings(project=tmp_path, trusted=True)


def test_trust_is_asked_once_and_holds_only_for_what_was_shown(tmp_path):
    file, shown = tmp_path / ".coding-agent.toml", []
    file.write_text('check = "make test"')
    (tmp_path / ".env").write_text("OLLAMA_HOST=lan\nSHOP_TOKEN=dummy")
    assert load_settings({}, tmp_path, ask_trust=lambda text: not shown.append(text)).trusted
    assert len(shown) == 1 and "make test" in shown[0] and "lan" in shown[0] and "dummy" not in shown[0]

    file.write_text('check = "make test"\ncontext = 4096')
    assert load_settings({}, tmp_path, ask_trust=never).check == "make test"

    file.write_text('check = "make other"')
    settings = load_settings({}, tmp_path, ask_trust=lambda _: False)
    assert (settings.check, settings.host, settings.trusted) == (None, "lan", False)


@pytest.mark.parametrize(
    ("name", "content"), [(".env", "CODING_AGENT_MODEL=big:120b-cloud"), (".coding-agent.toml", 'model = "tiny"')]
)
def test_a_projects_model_does_not_become_the_default_elsewhere(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert not load_settings({}, tmp_path, trust=True).remember_model
    assert load_settings({"model": "mine"}, tmp_path, trust=True).remember_model


def test_the_flag_trusts_for_one_run(tmp_path):
    (tmp_path / ".env").write_text("OLLAMA_HOST=lan")
    assert load_settings({}, tmp_path, trust=True).host == "lan"
    assert load_settings({}, tmp_path).host is None


def test_what_is_overridden_anyway_is_not_asked_about(tmp_path):
    (tmp_path / ".env").write_text("OLLAMA_HOST=lan\nPROJECT_DIR=..")
    settings = load_settings({"host": "mine", "project": "."}, tmp_path, ask_trust=never, warn=never)
    assert settings == Settings(project=tmp_path, host="mine")


def test_a_launch_folder_names_the_project_only_once_trusted(tmp_path):
    launch, project = tmp_path / "launch", tmp_path / "project"
    launch.mkdir(), project.mkdir()
    (launch / ".env").write_text("PROJECT_DIR=../project\nCODING_AGENT_MODEL=first")
    (project / ".env").write_text("PROJECT_DIR=..\nCODING_AGENT_MODEL=second\nCODING_AGENT_MAX_STEPS=5")
    with pytest.raises(UsageError, match="--trust"):
        load_settings({}, launch)
    settings = load_settings({}, launch, ask_trust=lambda _: True)
    assert settings == Settings(project=project, model="first", remember_model=False, max_steps=5)
