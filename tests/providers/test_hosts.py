import pytest

from coding_agent.core.errors import UsageError
from coding_agent.providers.hosts import is_loopback, ollama_url, without_login


@pytest.mark.parametrize(
    ("host", "url"),
    [
        (None, "http://127.0.0.1:11434"),
        (" '' ", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("http://0.0.0.0:99/", "http://127.0.0.1:99"),
        ("::", "http://[::1]:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[fd00::2]:80", "http://[fd00::2]:80"),
        ('"box"', "http://box:11434"),
        ("box:1/ollama/", "http://box:1/ollama"),
        ("http://box", "http://box"),
        ("https://box/v1", "https://box"),
        ("https://ann:pw@box:8443", "https://ann:pw@box:8443"),
        ("ollama.com", "https://ollama.com"),
    ],
)
def test_every_form_of_the_host(host, url):
    assert ollama_url(host) == url


@pytest.mark.parametrize("host", ["box:port", "box:99999", "ftp://box", "[::1", "two words", "a\x1b[2J"])
def test_a_bad_host_is_wrong_usage(host):
    with pytest.raises(UsageError, match="not valid"):
        ollama_url(host)


def test_only_this_machine_is_loopback():
    assert all(is_loopback(f"http://{name}:1") for name in ("localhost", "127.8.0.1", "[::1]", "ai.localhost"))
    assert not any(is_loopback(f"http://{name}") for name in ("localhost.example", "10.0.0.1", "127.0.0.1@box"))


def test_a_password_is_not_shown():
    assert without_login("https://ann:pw@box:8443/ai") == "https://box:8443/ai"
