"""write_file and str_replace."""

import asyncio
from typing import Literal

from pydantic import AliasChoices, BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from coding_agent.core.actions import Edit, FileChange
from coding_agent.core.errors import ToolError
from coding_agent.core.ports import Prepared
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.editor import Editor, PendingEdits
from coding_agent.tools.files.finder import Finder
from coding_agent.tools.seen import SeenFiles
from coding_agent.tools.symbols import Symbols
from coding_agent.workspace.editing.matching import find_ranges
from coding_agent.workspace.encoding import require_text


class WriteFile(BaseModel):
    path: str
    content: str
    # Not offered, but models send them, and to ignore them would replace the file with its appendix.
    append: SkipJsonSchema[bool] = False
    mode: SkipJsonSchema[Literal["w", "write", "overwrite", "rewrite", "a", "a+", "append"]] = "w"


class StrReplace(BaseModel):
    path: str
    old_str: str
    new_str: str
    all: bool | None = Field(None, validation_alias=AliasChoices("all", "replace_all"))
    rename: bool | None = Field(None, description="a symbol, in all files")
    expected_replacements: SkipJsonSchema[int] = 1


class FileWriter:
    def __init__(
        self,
        paths: PathPolicy,
        finder: Finder,
        seen: SeenFiles,
        editor: Editor,
        pending: PendingEdits,
        symbols: Symbols,
    ) -> None:
        self._paths = paths
        self._finder = finder
        self._seen = seen
        self._editor = editor
        self._pending, self._symbols = pending, symbols

    async def plan_write(self, arguments: WriteFile) -> Prepared:
        path = self._paths.writable(arguments.path)
        if arguments.path.endswith("/"):
            raise ToolError("Give a file's path. Its folders are made for it.")
        require_text(arguments.content)
        file = self._pending.patch.load(path)
        appends = arguments.append or arguments.mode in ("a", "a+", "append")
        if file and file.lines and not appends:
            self._seen.require(path, arguments.path)

        def change(content: str) -> FileChange:
            if file and file.lines:
                return file.rewrite(len(file.lines) + 1 if appends else 1, len(file.lines), content)
            return file.replace([(0, 0, content)]) if file else FileChange.whole(path, None, content.encode())

        return self._editor.prepare(
            Edit((await asyncio.to_thread(change, arguments.content),)), written_out=not (file and appends)
        )

    async def plan_replace(self, arguments: StrReplace) -> Prepared:
        file = self._pending.patch.load(self._paths.writable(arguments.path))
        old = arguments.old_str
        if file is None:
            raise await self._finder.missing(arguments.path)
        if arguments.rename:
            return self._editor.prepare(
                await self._symbols.rename(arguments.path, old.strip(), arguments.new_str.strip())
            )
        require_text(arguments.new_str)
        secrets = self._paths.secrets
        await asyncio.to_thread(secrets.scan, file.text, self._paths.display(file.path))  # A miss shows some of it.
        old = secrets.unmask(old, file.text)

        def change(new: str) -> FileChange:
            expected = arguments.expected_replacements
            ranges = find_ranges(file, old, new, everywhere=bool(arguments.all) or expected > 1)
            if 1 < expected != len(ranges):
                raise ToolError(f"old_str occurs {len(ranges)} times, and expected_replacements is {expected}.")
            return file.replace(ranges)

        return self._editor.prepare(Edit((await asyncio.to_thread(change, arguments.new_str),)))
