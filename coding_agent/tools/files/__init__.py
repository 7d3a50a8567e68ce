"""The five tools for files. Each word of their schemas is read by the model in every conversation."""

from coding_agent.core.budget import Budget
from coding_agent.core.ports import Tool
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.base import TypedTool
from coding_agent.tools.editor import Editor
from coding_agent.tools.files.finder import Finder
from coding_agent.tools.files.listing import ListDir, Lister
from coding_agent.tools.files.reading import Reader, ReadFile
from coding_agent.tools.files.searching import SearchCode, Searcher
from coding_agent.tools.files.writing import StrReplace, WriteFile, Writer
from coding_agent.tools.seen import SeenFiles
from coding_agent.tools.symbols import Symbols
from coding_agent.workspace.tree import ProjectTree


def file_tools(
    paths: PathPolicy, tree: ProjectTree, seen: SeenFiles, editor: Editor, budget: Budget, symbols: Symbols
) -> list[Tool]:
    finder = Finder(paths, tree)
    reader, writer = Reader(paths, finder, seen, budget), Writer(paths, finder, seen, editor, symbols)
    lister, searcher = Lister(paths, finder, budget), Searcher(paths, finder, tree, budget, symbols)
    return [
        TypedTool("read_file", "Read a file.", ReadFile, reader.plan),
        TypedTool("write_file", "Write a whole file.", WriteFile, writer.plan_write),
        TypedTool("str_replace", "Replace text that occurs once in a file.", StrReplace, writer.plan_replace),
        TypedTool("list_dir", "List a folder's files.", ListDir, lister.plan),
        TypedTool("search_code", "Search by text, regex or a question in words.", SearchCode, searcher.plan),
    ]
