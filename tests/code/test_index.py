import asyncio
import os
import sqlite3
from contextlib import closing

import pytest

from coding_agent.code.index import search
from coding_agent.core.errors import ProviderError
from coding_agent.storage.places import project_dir

SHOP = {
    "shop/cart.py": "def shipping_cost(weight):\n    return weight * 2\n\n\nclass Cart:\n    def total(self):\n"
    '        """Adds up the prices."""\n        return 0\n',
    "web/auth.ts": "// Drops expired sessions.\nexport const purge = () => {};\nfunction parseHTTPHeader() {}\n",
    "tests/test_cart.py": "def test_shipping_cost():\n    assert shipping_cost(1) == 2\n",
    "README.md": "Deploy it with the rocket script.\n",
}


class Thesaurus:
    """Puts texts about delivery on one side, and all others on the other."""

    name = "thesaurus"

    def __init__(self):
        self.texts = []
        self.called = asyncio.Event()

    async def embed(self, texts):
        self.texts += texts
        self.called.set()
        return [[1.0, -0.1] if "shipping" in text or "postage" in text else [-0.1, 1.0] for text in texts]


@pytest.mark.parametrize(
    ("question", "best"),
    [
        ("what does it cost to ship", "shipping_cost"),
        ("where are prices added?", "Cart.total"),
        ("adding", "Cart.total"),
        ("when does a session expire", "purge"),
        ("parsing of http headers", "parseHTTPHeader"),
        ("the test of shipping costs", "test_shipping_cost"),
        ("how to deploy", "lines 1-1"),
        ("the shipping cost by weight is missing from cart.total()", "Cart.total"),
        ('"purge" OR NEAR( * -x: \ud800', "purge"),
    ],
    ids=ascii,
)
async def test_the_best_unit_comes_first(project, question, best):
    assert (await project(SHOP).found(question))[0] == best


LIBRARY = {
    "lib/stack.py": "class Stack:\n    def push(self): ...\n    def pop(self): ...\n    def clear(self): ...\n",
    "lib/queues.py": "class PriorityQueue:\n    def add(self, task): ...\n",
    "lib/tables.py": "".join(f"class Table{n}:\n    def clear(self): ...\n" for n in range(6)),
    "lib/kinds.py": "class BoolParam: ...\nclass IntParam: ...\ndef daterange():\n    return 304\n",
    "lib/kinds.pyi": "def daterange() -> int: ...\n",
    "lib/zh.py": "def settle():\n    # 计算订单总价\n    pass\n",
    "tests/test_stack.py": "def test_push_on_stack():\n    Stack().push()\n",
}


@pytest.mark.parametrize(
    ("task", "best"),
    [
        ("popping an empty `Stack` crashes", "lib/stack.py:3"),
        ("I need a clear() on the priority queues that drops all tasks", "lib/queues.py:1"),
        ("what does a boolean parameter accept?", "lib/kinds.py:1"),
        ("the date range is off by one", "lib/kinds.py:3"),
        ("why do I get a 304", "lib/kinds.py:3"),
        ('File "/srv/lib/stack.py", line 4', "lib/stack.py:4"),
        ("crash at ./lib/stack.py:2:5", "lib/stack.py:2"),
        ("请修复daterange函数", "lib/kinds.py:3"),
        ("订单的总价不对", "lib/zh.py:1"),
        ("the test of push on a stack fails", "lib/stack.py:2"),
    ],
    ids=ascii,
)
async def test_a_task_finds_where_to_start(project, task, best):
    (unit,) = await project(LIBRARY).index.search(task, 1)
    assert f"{unit.path}:{unit.first}" == best


async def test_a_home_folder_is_read_only_for_a_search(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project(SHOP).root))
    home = project()
    assert await home.index.suggest("fix shipping_cost", 1) == []
    assert await home.found("purge") == ["purge"]


async def test_names_are_found_with_or_without_their_owner(project):
    shop = project(SHOP)
    assert await shop.index.named("total") == await shop.index.named("Cart.total") != []
    assert await shop.index.named("Basket.total") == []


async def test_it_follows_edits_deletions_and_ignore_rules(project):
    shop = project(SHOP)
    assert await shop.found("purge")
    path = shop.root / "shop/cart.py"
    before = path.stat()
    shop.write({"shop/cart.py": SHOP["shop/cart.py"].replace("total", "tally"), ".gitignore": "web/\n"})
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    (shop.root / "README.md").unlink()
    assert await shop.found("tally purge rocket") == ["Cart.tally"]


async def test_secret_ignored_linked_and_odd_files_are_never_stored(project, tmp_path):
    (tmp_path / "outside.py").write_text("hunter = 1\n")
    files = {".env": "KEY=hunter", ".gitignore": "out/\n", "out/a.py": "hunter = 1", "a.bin": b"hunter\0"}
    shop = project(files | {"kept.py": "heron = 1", "bundle.js": "hunter();" * 2000, "odd\udcff.py": "hunter = 1"})
    (shop.root / "link.py").symlink_to(tmp_path / "outside.py")
    assert await shop.found("hunter") == []
    stored = b"".join(path.read_bytes() for path in project_dir(shop.root).glob("index*"))
    assert b"heron" in stored and b"hunter" not in stored


def overwrite(path):
    path.write_bytes(b"not a database" * 100)


def damage_the_middle(path):
    content = path.read_bytes()
    path.write_bytes(content[:8192] + b"\xff" * (len(content) - 8192))


def change_the_version(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript("DELETE FROM units; PRAGMA user_version = 999")


def put_a_folder_there(path):
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize("spoil", [overwrite, damage_the_middle, change_the_version, put_a_folder_there])
async def test_an_unusable_index_is_rebuilt(project, spoil):
    first = project(SHOP)
    await first.index.refresh()
    await first.index.close()
    spoil(project_dir(first.root) / "index.sqlite")
    assert await project().found("purge") == ["purge"]


async def test_a_second_run_reads_only_what_changed(project):
    await project(SHOP).index.refresh()
    reports = []
    await project({"new.py": "A = 1\n"}).index.refresh(lambda *report: reports.append(report))
    assert reports == [("Reading files", 1, 1)]


async def test_past_the_limit_source_is_kept_and_the_limit_is_named(project, monkeypatch):
    monkeypatch.setattr(search, "MAX_FILES", 2)
    shop = project(SHOP)
    assert await shop.found("rocket purge") == ["purge"]
    assert "2 files" in await shop.symbols.answer("rocket")


async def test_a_search_that_cannot_wait_says_what_is_unread(project, monkeypatch):
    monkeypatch.setattr(search, "BUILD_WAIT", 0)
    assert "yet to read 4 files" in await project(SHOP).symbols.answer("purge")


async def test_meaning_finds_what_words_cannot(project):
    shop = project(SHOP, embedder=Thesaurus())
    assert await shop.found("postage") == []
    assert shop.index.embedder.texts == []
    await shop.index.refresh()
    assert (await shop.found("postage"))[0] == "shipping_cost"


async def test_only_changed_units_are_embedded_again(project):
    shop = project(SHOP, embedder=Thesaurus())
    await shop.index.refresh()
    shop.index.embedder.texts.clear()
    shop.write({"shop/cart.py": "TAX = 1\n" + SHOP["shop/cart.py"]})
    await shop.index.refresh()
    assert shop.index.embedder.texts == ["shop cart  tax: tax"]


@pytest.mark.parametrize("fails", [True, False])
async def test_words_suffice_when_the_embedder_fails_or_hangs(project, monkeypatch, fails):
    async def broken(texts):
        if fails:
            raise ProviderError("gone")
        await asyncio.Event().wait()

    monkeypatch.setattr(search, "QUESTION_WAIT", 0.01)
    shop = project(SHOP, embedder=Thesaurus())
    await shop.index.refresh()
    shop.index.embedder.embed = broken
    assert await shop.found("purge") == ["purge"]


async def test_nothing_is_embedded_while_a_turn_runs(project, monkeypatch):
    monkeypatch.setattr(search, "IDLE_DELAY", 0)
    shop = project(SHOP, embedder=Thesaurus())
    shop.index.start()
    shop.index.pause()
    assert await shop.found("purge")
    assert shop.index.embedder.texts == []
    shop.index.resume()
    await asyncio.wait_for(shop.index.embedder.called.wait(), 20)


async def test_a_word_that_the_stemmer_gets_wrong_is_also_found_as_it_is_spelled(project):
    files = {"dates.py": "def stamp(row):\n    return row.added_at\n", "sums.py": "def plus(a, b):\n    return a + b\n"}
    assert (await project(files).found("when it was added"))[0] == "stamp"
