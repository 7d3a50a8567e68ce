"""A conversation with one language server. Nothing here limits a wait: `LanguageServers` does."""

from __future__ import annotations

import asyncio
import importlib
import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from coding_agent.code.grammars import language_of
from coding_agent.code.lsp.catalog import Launch
from coding_agent.code.lsp.positions import to_path
from coding_agent.core.errors import ToolError
from coding_agent.core.messages import Json
from coding_agent.workspace.text import TextFile

if TYPE_CHECKING:
    from coding_agent.code.lsp.connection import Connection

_CAPABILITIES = {
    "general": {"positionEncodings": ["utf-16"]},
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "didChangeWatchedFiles": {"dynamicRegistration": True},
    },
    "textDocument": {"diagnostic": {"dynamicRegistration": True}, "publishDiagnostics": {"versionSupport": True}},
}
_ACKNOWLEDGED = ("client/registerCapability", "client/unregisterCapability", "workspace/diagnostic/refresh")
_LANGUAGE_IDS = {".tsx": "typescriptreact", ".jsx": "javascriptreact"}
_TSSERVER_REQUEST = "typescript.tsserverRequest"
_CREATED, _CHANGED, _DELETED = 1, 2, 3
_ERROR = 1
_MAX_REOPENED = 50
_FIRST_REPORT = 3.0  # Seconds to wait for pushed diagnostics, since a server may say nothing of a clean file.
_QUIET = 0.3  # They may come in parts, and are taken as complete after this long.


class Diagnostic(NamedTuple):
    line: int
    message: str

    @property
    def summary(self) -> str:
        return self.message.partition("\n")[0][:320]


class Server:
    _connection: Connection

    def __init__(self, launch: Launch, root: Path) -> None:
        self._launch = launch
        self._root = root
        self._commands: list[str] = []
        self._versions = itertools.count(1)
        self._stamps: dict[str, int] | None = None
        self._open: dict[Path, int] = {}
        self._pushed: dict[Path, list[Json]] = {}
        self._news = asyncio.Event()

    async def start(self, argv: list[str], environment: dict[str, str]) -> None:
        module = await asyncio.to_thread(importlib.import_module, "coding_agent.code.lsp.connection")
        handlers = dict.fromkeys(_ACKNOWLEDGED, lambda _: None) | {
            "workspace/configuration": lambda asked: [self._setting(item.get("section")) for item in asked["items"]],
            "textDocument/publishDiagnostics": self._note_pushed,
        }
        self._connection = await module.Connection.open(argv, self._root, environment, handlers)
        hello = {
            "processId": None,  # Ours means nothing inside the sandbox.
            "rootUri": self._root.as_uri(),
            "workspaceFolders": [{"uri": self._root.as_uri(), "name": self._root.name}],
            "capabilities": _CAPABILITIES,
            "initializationOptions": self._launch.options,
        }
        reply = await self._connection.request("initialize", hello)
        if reply is None:
            raise ConnectionError("the language server refused to start")
        self._commands = (reply["capabilities"].get("executeCommandProvider") or {}).get("commands", [])
        self._connection.notify("initialized", {})

    async def close(self) -> None:
        if hasattr(self, "_connection"):
            await self._connection.close()

    async def note_files(self, stamps: dict[str, int]) -> None:
        """Tell the server what has changed on disk since it was last told."""
        known, self._stamps = self._stamps, stamps
        if known is not None and known != stamps:
            kinds = dict.fromkeys(known.keys() - stamps.keys(), _DELETED)
            kinds |= {path: _CHANGED if path in known else _CREATED for path, _ in stamps.items() - known.items()}
            changes = [{"uri": (self._root / path).as_uri(), "type": kind} for path, kind in kinds.items()]
            self._connection.notify("workspace/didChangeWatchedFiles", {"changes": changes})
            if _TSSERVER_REQUEST in self._commands:  # It watches by itself, and late, but rereads a file that closes.
                paths = [self._root / path for path in kinds if path in stamps][:_MAX_REOPENED]
                with self.showing(await asyncio.to_thread(_texts, paths)):
                    pass

    @contextmanager
    def showing(self, texts: Mapping[Path, str]) -> Iterator[None]:
        """Have the server see these texts in place of the files."""
        for path, text in texts.items():
            self._open[path] = next(self._versions)
            self._pushed.pop(path, None)
            language = _LANGUAGE_IDS.get(path.suffix) or language_of(path.name)
            document = {"uri": path.as_uri(), "languageId": language, "version": self._open[path], "text": text}
            self._connection.notify("textDocument/didOpen", {"textDocument": document})
        try:
            yield
        finally:
            for path in texts:
                del self._open[path]
                self._connection.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})

    def change(self, path: Path, text: str) -> None:
        self._open[path] = next(self._versions)
        self._pushed.pop(path, None)
        document = {"uri": path.as_uri(), "version": self._open[path]}
        self._connection.notify(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]}
        )

    async def ask(self, method: str, path: Path, **fields: Any) -> Any:
        parameters = {"textDocument": {"uri": path.as_uri()}, **fields}
        return await self._connection.request(f"textDocument/{method}", parameters)

    async def problems(self, path: Path) -> list[Diagnostic] | None:
        """The errors in an open file, or None if the server does not say. Asking beats waiting for a push."""
        if _TSSERVER_REQUEST in self._commands:
            return await self._ask_tsserver(path)
        report = await self.ask("diagnostic", path)
        found = report["items"] if report and "items" in report else await self._await_pushed(path)
        if found is None:
            return None
        errors = [item for item in found if item.get("severity", _ERROR) == _ERROR]
        return [Diagnostic(error["range"]["start"]["line"] + 1, error["message"]) for error in errors]

    async def _ask_tsserver(self, path: Path) -> list[Diagnostic] | None:
        call = {"command": _TSSERVER_REQUEST, "arguments": ["semanticDiagnosticsSync", {"file": path.as_uri()}]}
        reply = await self._connection.request("workspace/executeCommand", call)
        if not reply or "body" not in reply:
            return None
        errors = [item for item in reply["body"] if item["category"] == "error"]
        return [Diagnostic(error["start"]["line"], error["text"]) for error in errors]

    async def _await_pushed(self, path: Path) -> list[Json] | None:
        with suppress(TimeoutError):
            while True:
                self._news.clear()
                async with asyncio.timeout(_QUIET if path in self._pushed else _FIRST_REPORT):
                    await self._news.wait()
        return self._pushed.get(path)

    def _note_pushed(self, report: Json) -> None:
        path = to_path(report["uri"])
        if path in self._open and report.get("version") in (None, self._open[path]):
            self._pushed[path] = report["diagnostics"]
            self._news.set()

    def _setting(self, section: str | None) -> Any:
        value: Any = self._launch.settings
        if section:
            for key in section.split("."):
                value = value.get(key, {})
        return value


def _texts(paths: list[Path]) -> dict[Path, str]:
    texts = {}
    for path in paths:
        with suppress(ToolError):
            texts[path] = TextFile.load(path).text
    return texts
