"""A scratch project with the file tools and checkpoints, and no model."""

import asyncio
import stat
from contextlib import asynccontextmanager
from functools import partial

from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.search import Index
from coding_agent.code.lsp.servers import LanguageServers
from coding_agent.core.actions import Command, Edit, FileChange, Verdict
from coding_agent.core.budget import Budget
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.editor import Editor, PendingEdits
from coding_agent.tools.files.toolset import editing_tools, reading_tools
from coding_agent.tools.review import review
from coding_agent.tools.seen import SeenFiles
from coding_agent.tools.symbols import Symbols
from coding_agent.workspace.checkpoints import Checkpoints
from coding_agent.workspace.sandbox import Sandbox
from coding_agent.workspace.tree import ProjectTree

ALLOWED = Verdict("allow")


class Desk:
    def __init__(self, root):
        self.root, self.paths, self.seen, self.budget = root, PathPolicy(root), SeenFiles(), Budget(8192)
        self.checkpoints = Checkpoints(self.paths)
        tree, self.sandbox = ProjectTree(self.paths), Sandbox(self.paths, "off")
        self.index, self.servers = Index(tree, self.paths, None), LanguageServers(self.paths, self.sandbox, False)
        symbols = Symbols(self.paths, tree, self.index, self.servers, self.budget)
        self.editor = Editor(self.paths, self.seen, partial(review, self.paths, None))
        tools = reading_tools(self.paths, tree, self.seen, self.budget, symbols)
        tools += editing_tools(self.paths, tree, self.seen, self.editor, PendingEdits(Patch(self.paths, tree)), symbols)
        self.tools = {tool.schema.name: tool for tool in tools}

    def __truediv__(self, name):
        return self.root / name

    def put(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    async def call(self, tool, /, **arguments):
        prepared = await self.tools[tool].prepare(arguments)
        return (await prepared.run(ALLOWED)).text

    async def edit(self, name, content):
        """Write or, given None, delete a file as part of the current turn."""
        path = self.paths.resolve(name)
        change = FileChange.whole(path, path.read_bytes() if path.exists() else None, content)
        async with self.checkpoints.recording(Edit((change,))):
            await self.editor.prepare(Edit((change,))).run(ALLOWED)

    async def shell(self, command):
        """Run a command as part of the current turn, and return the names of the files that it changed."""
        async with self.checkpoints.recording(Command(command, 60)) as recorded:
            process = await asyncio.create_subprocess_shell(command, cwd=self.root)
            assert await process.wait() == 0
        return sorted(map(self.paths.display, recorded.paths))

    def state(self):
        """Every path, with its mode and its content or target."""
        found = {}
        for path in self.root.rglob("*"):
            mode = path.lstat().st_mode
            content = path.readlink() if stat.S_ISLNK(mode) else path.read_bytes() if stat.S_ISREG(mode) else None
            found[self.paths.display(path)] = (mode, content)
        return found


@asynccontextmanager
async def open_desk(root):
    desk = Desk(root.resolve())
    try:
        yield desk
    finally:
        for part in (desk.checkpoints, desk.index, desk.servers):
            await part.close()
        desk.sandbox.close()
