"""A scratch project with its index and language servers, and no model."""

import pytest

from coding_agent.code.index.search import Index
from coding_agent.code.lsp.servers import LanguageServers
from coding_agent.core.actions import FileChange
from coding_agent.core.budget import Budget
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.attachment import Attacher
from coding_agent.tools.review import review
from coding_agent.tools.symbols import Symbols
from coding_agent.workspace.sandbox import Sandbox
from coding_agent.workspace.tree import ProjectTree

CART = (
    "class Cart:\n    def total(self):\n        return shipping_cost(1)\n\n\ndef shipping_cost(weight):\n    return 2\n"
)
LARGE = "".join(f"def shipping_cost_{n}(weight):\n" + "    weight += 1\n" * 20 for n in range(400))


class NoServers(LanguageServers):
    async def _start(self, family):
        return None


class Project:
    def __init__(self, root, servers, sandbox, trusted, embedder):
        self.paths = PathPolicy(root)
        self.root = self.paths.root
        self.tree = ProjectTree(self.paths)
        self.sandbox = Sandbox(self.paths, sandbox)
        self.index = Index(self.tree, self.paths, embedder)
        self.servers = (LanguageServers if servers else NoServers)(self.paths, self.sandbox, trusted)
        self.budget = Budget(8192)
        self.symbols = Symbols(self.paths, self.tree, self.index, self.servers, self.budget)
        self.attacher = Attacher(self.paths, self.index, self.budget)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    async def found(self, question, limit=5):
        return [unit.name for unit in await self.index.search(question, limit)]

    async def edit(self, name, text):
        path = self.root / name
        change = FileChange.whole(path, path.read_bytes() if path.exists() else None, text.encode())
        self.write({name: text})
        return await review(self.paths, self.servers, change)

    async def renamed(self, path, old, new):
        edit = await self.symbols.rename(path, old, new)
        return {self.paths.display(change.path): change.after.decode() for change in edit.changes}


@pytest.fixture
async def project(tmp_path):
    """Opens the one scratch project, as often as a test likes."""
    opened = []

    def open_project(files=None, *, servers=False, sandbox="off", trusted=False, embedder=None):
        (tmp_path / "my project é").mkdir(exist_ok=True)
        opened.append(Project(tmp_path / "my project é", servers, sandbox, trusted, embedder))
        opened[-1].write(files or {})
        return opened[-1]

    yield open_project
    for each in opened:
        await each.index.close()
        await each.servers.close()
        each.sandbox.close()
