import gzip

import pytest

from coding_agent.tools import web
from tests.support.agent import play
from tests.support.approver import ScriptedApprover
from tests.support.provider import ScriptedProvider, calls, results_in, text_of, together
from tests.support.server import ScriptedServer

HTML = {"Content-Type": "text/html"}
PAGE = """<head><meta charset="latin-1"><style>p {}</style></head><nav>Menu</nav>
<main><h1>Café</h1><script>var a</script><p>Set <a href="../max">MAX_CUPS</a>.</p><pre>a\n  b</pre></main>"""


class Web(ScriptedServer):
    """`pages` has the status, the headers and the body for each path. A missing one never answers."""

    def __init__(self):
        self.pages = {}
        super().__init__()
        self.rule = self.url.replace("http://", "web:")

    def route(self, exchange):
        if exchange.path not in self.pages:
            return exchange.wait_for_the_client_to_leave()
        status, headers, body = self.pages[exchange.path]
        return exchange.write(body, status, headers.items())


@pytest.fixture
def site():
    with Web() as site:
        yield site


@pytest.fixture
def read(tmp_path):
    async def read(*script, **options):
        provider = ScriptedProvider(*script)
        await play(tmp_path, provider, **options)
        return results_in(provider.requests[-1])

    return read


@pytest.mark.parametrize(("tool", "key"), [("read_file", "path"), ("web_fetch", "url"), ("WebFetch", "url")])
async def test_a_page_comes_as_markdown_and_as_untrusted(site, read, tool, key):
    site.pages["/docs/a"] = (200, HTML, PAGE.encode("latin-1"))
    (result,) = await read(calls(tool, **{key: f"{site.url}/docs/a#top"}), allow=(site.rule,))
    heading, text = result.split("\n", 1)
    assert "Untrusted" in heading and text.startswith(
        f"# Café\n\nSet [MAX_CUPS]({site.url}/max).\n\n```\na\n  b\n```\n["
    )


async def test_nothing_is_sent_unasked_in_auto_mode(site, read):
    (result,) = await read(calls("read_file", path=f"{site.url}/a"))
    assert "needs approval" in result and not site.contacts


@pytest.mark.parametrize("has_url", [True, False])
async def test_only_a_task_with_an_address_hears_of_the_web(site, tmp_path, has_url):
    await play(tmp_path, provider := ScriptedProvider(), f"Follow {site.url if has_url else 'the guide'}")
    assert ("URL" in text_of(provider.requests[0])) == has_url and not site.contacts


async def test_later_pages_cost_no_request_and_no_question(site, read):
    site.pages["/a"] = (200, {}, "".join(f"line {number}\n" for number in range(1, 3001)).encode())
    first = together(calls("read_file", path=f"{site.url}/a"), calls("list_dir", path="."))
    later = calls("read_file", path=f"{site.url}/a", start_line=2999)
    start, _, end = await read(first, later, approver=ScriptedApprover("once"))
    assert "For more, set start_line=" in start and "line 2999\nline 3000\n[End" in end and len(site.contacts) == 1


@pytest.mark.parametrize("answer", ["once", "no"])
async def test_a_redirect_to_another_host_is_asked_about(site, read, answer):
    with Web() as other:
        site.pages = {"/a": (301, {"Location": "/b"}, b""), "/b": (302, {"Location": f"{other.url}/c"}, b"")}
        other.pages["/c"] = (200, {}, b"heron")
        approver = ScriptedApprover("once", answer)
        (result,) = await read(calls("web_fetch", url=f"{site.url}/a"), approver=approver)
    assert [question.verdict.rules for question in approver.questions] == [(site.rule,), (other.rule,)]
    assert ("heron" in result) == bool(other.contacts) == (answer == "once")


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ((404, HTML, b"gone"), "status 404"),
        ((200, {"Content-Type": "application/pdf"}, b"%PDF"), "only text"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(web.MAX_BYTES + 1))), "limit of 3 MB"),
        ((200, {"Content-Encoding": "gzip"}, b"plain"), "cannot be fetched"),
        ((302, {"Location": "/a"}, b""), "more than 5 times"),
        ((302, {"Location": "file:///a.txt"}, b""), "not an http"),
        ((200, HTML, b"<script>draw()</script>"), "no text"),
        ((200, HTML, b"<div>" * 3000 + b"deep down"), "deep down"),
        ((200, {"Content-Type": "text/plain; charset=nonsense"}, b"heron"), "heron"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_an_odd_answer_is_explained(site, read, page, cause):
    site.pages["/a"] = page
    (result,) = await read(calls("web_fetch", url=f"{site.url}/a"), allow=(site.rule,))
    assert cause in result


async def test_a_silent_server_is_given_up(site, read, monkeypatch):
    monkeypatch.setattr(web, "TIMEOUT", 0.2)
    (result,) = await read(calls("web_fetch", url=f"{site.url}/a"), allow=(site.rule,))
    assert "within 0.2 s" in result


@pytest.mark.parametrize("form", ["http://me:word@{}/", "ftp://{}/", "http://{}/" + "a" * 2000, "http://{}x/"], ids=len)
async def test_an_odd_address_is_refused_before_any_question(site, read, form):
    url = form.format(site.url.removeprefix("http://"))
    (result,) = await read(calls("web_fetch", url=url), approver=(approver := ScriptedApprover()))
    assert not approver.questions and not site.contacts and "internal error" not in result
