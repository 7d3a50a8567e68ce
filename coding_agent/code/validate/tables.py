"""A new migration that creates a table again. It fails, or under IF NOT EXISTS does nothing."""

import re
from contextlib import suppress
from pathlib import PurePosixPath

from coding_agent.code.edit.patch import Patch
from coding_agent.code.validate.problem import Problem
from coding_agent.core.errors import ToolError

_TABLE = re.compile(r"""\b(create|drop|alter) table (?:if (?:not )?exists )?([\w.]+)(\s+rename to)?""")


async def recreated_tables(patch: Patch) -> list[Problem]:
    problems = []
    for path in (path for path in patch.changed if patch.is_new(path) and _is_forward(path)):
        folder, tables = PurePosixPath(path).parent, set[str]()
        for earlier in await patch.files():
            if earlier < path and PurePosixPath(earlier).parent == folder and _is_forward(earlier):
                with suppress(ToolError):
                    _replay(patch.document(earlier).text, tables)
        for table in _replay(patch.document(path).text, tables)[:1]:
            problems.append(Problem(path, f"The table `{table}` exists already. Use ALTER TABLE, not CREATE TABLE."))
    return problems


def _is_forward(path: str) -> bool:
    return re.search(r"migrat.*\.sql$", path) is not None and not re.search(r"(?<![a-z])down\.sql$", path)


def _replay(sql: str, tables: set[str]) -> list[str]:
    """Bring `tables` up to date, and give those that are created while they exist."""
    again = []
    for verb, table, renamed in _TABLE.findall(re.sub('["`]', "", sql.lower())):
        if verb == "create":
            again += [table] if table in tables else []
            tables.add(table)
        elif verb == "drop" or renamed:
            tables.discard(table)
    return again
