"""What an edit broke in its file, in few words, for a model."""

import asyncio

from coding_agent.code.lsp.server import Diagnostic
from coding_agent.code.lsp.servers import LanguageServers
from coding_agent.code.syntax import new_syntax_errors
from coding_agent.core.actions import FileChange
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.encoding import readable_text
from coding_agent.workspace.text import with_lf

_PROBLEMS = 4
_LINE_LENGTH = 160


async def review(paths: PathPolicy, servers: LanguageServers | None, change: FileChange) -> str:
    """A new syntax error, else what a language server newly finds, else nothing."""
    name = paths.display(change.path)
    before = as_text(change.before)
    after = as_text(change.after)
    if errors := await asyncio.to_thread(new_syntax_errors, name, before, after):
        return f"Syntax error in {name}, {'; '.join(errors[:2])}"
    problems = await servers.new_problems(change.path, before, after) if servers and after else None
    if not problems:
        return ""
    lines = [_remark(name, problem, after) for problem in problems]
    more = [f"and {len(lines) - _PROBLEMS} more"] if len(lines) > _PROBLEMS else []
    return "\n".join(["New problems:", *lines[:_PROBLEMS], *more])


def as_text(content: bytes | None) -> str:
    return with_lf(readable_text(content or b""))


def _remark(path: str, problem: Diagnostic, text: str) -> str:
    """Describe a problem, with the line itself, since a model cannot count its way there."""
    code = "".join(text.split("\n")[problem.line - 1 : problem.line]).strip()[:_LINE_LENGTH]
    return f"{path}:{problem.line}: {problem.summary}\n  {code}".rstrip()
