"""The project's own instructions to agents."""

from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy


def project_instructions(paths: PathPolicy, budget: Budget) -> str:
    """AGENTS.md, else CLAUDE.md, under a heading and cut to its share of the window. "" if there is neither."""
    share = Budget(budget.window).size(budget.instructions)  # Uncorrected, so that the cut is the same every time.
    for name in ("AGENTS.md", "CLAUDE.md"):
        content = _opening(paths, name, share + 1)
        if not content.strip():
            continue
        note = ""
        if len(content) > share:
            whole_lines = content.rfind(b"\n", share // 2, share)
            content, note = content[: max(whole_lines, 0) or share], f"\n[Cut here. The rest is in {name}.]"
        return f"Follow the project's instructions:\n{content.decode('utf-8-sig', errors='replace').strip()}{note}"
    return ""


def _opening(paths: PathPolicy, name: str, size: int) -> bytes:
    try:
        path = paths.readable(name)  # It could be a link to a secret.
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(size)
    except (ToolError, OSError):
        return b""
