"""The tools for files. Each word of an advertised schema is read by the model in every conversation."""

from collections.abc import Sequence

from coding_agent.core.budget import Budget
from coding_agent.core.ports import TextSource, Tool
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.base import TypedTool
from coding_agent.tools.editor import Editor, PendingEdits
from coding_agent.tools.files.finder import Finder
from coding_agent.tools.files.globs import Glob, Globber
from coding_agent.tools.files.listing import ListDir, Lister
from coding_agent.tools.files.patching import ApplyPatch, Patcher
from coding_agent.tools.files.reading import Reader, ReadFile
from coding_agent.tools.files.searching import SearchCode, Searcher
from coding_agent.tools.files.writing import FileWriter, StrReplace, WriteFile
from coding_agent.tools.seen import SeenFiles
from coding_agent.tools.symbols import Symbols
from coding_agent.tools.web import WebFetch, WebReader
from coding_agent.workspace.tree import ProjectTree

_READ = "read view cat open_file view_file file_read get_file read_text_file view_image"
_LIST = "ls list list_files list_directory list_folder read_dir print_tree"
_SEARCH = "search grep rg search_files grep_search grep_files code_search codebase_search search_file_content"
_FETCH = "fetch_url fetch_webpage read_url read_url_content open_url"
_WRITE = "write create_file save_file file_write write_to_file"
_REPLACE = (
    "edit edit_file multi_edit replace replace_in_file search_replace string_replace str_replace_editor "
    "str_replace_based_edit_tool"
)


def reading_tools(
    paths: PathPolicy,
    tree: ProjectTree,
    seen: SeenFiles,
    budget: Budget,
    symbols: Symbols,
    sources: Sequence[TextSource] = (),
) -> list[Tool]:
    finder, web = Finder(paths, tree), WebReader(budget)
    read = Reader(paths, finder, seen, budget, [web, *sources]).plan
    search = Searcher(paths, finder, tree, budget, symbols).plan
    list_dir = Lister(paths, finder, budget).plan
    glob = Globber(paths, finder, budget).plan
    return [
        TypedTool("read_file", "Read a file.", ReadFile, read, "reads", _READ),
        TypedTool("list_dir", "List a folder's files.", ListDir, list_dir, "reads", _LIST),
        TypedTool("search_code", "Search by text, regex or a question in words.", SearchCode, search, "reads", _SEARCH),
        TypedTool("glob", "", Glob, glob, "reads", "find_files file_search glob_file_search", advertised=False),
        TypedTool("web_fetch", "", WebFetch, web.plan_fetch, "reads", _FETCH, advertised=False),
    ]


def editing_tools(
    paths: PathPolicy, tree: ProjectTree, seen: SeenFiles, editor: Editor, pending: PendingEdits, symbols: Symbols
) -> list[Tool]:
    finder = Finder(paths, tree)
    writer = FileWriter(paths, finder, seen, editor, pending, symbols)
    patch = Patcher(paths, finder, seen, editor, pending).plan
    return [
        TypedTool("write_file", "Write a whole file.", WriteFile, writer.plan_write, "edits", _WRITE),
        TypedTool(
            "str_replace",
            "Replace text that occurs once in a file.",
            StrReplace,
            writer.plan_replace,
            "edits",
            _REPLACE,
        ),
        TypedTool("apply_patch", "", ApplyPatch, patch, "edits", "patch", advertised=False),
    ]
