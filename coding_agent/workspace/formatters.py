"""The user's formatters. They run on a file's new content before it is written, so the diff shown is the whole edit."""

import asyncio
import shutil
from collections.abc import Mapping
from pathlib import Path

from coding_agent.core.errors import ToolError
from coding_agent.guard.globs import Glob
from coding_agent.workspace.ignores import repository_of
from coding_agent.workspace.running.environment import project_variables
from coding_agent.workspace.running.filters import Filtered, run_filter
from coding_agent.workspace.sandbox import Sandbox

TIMEOUT = 30

# A formatter goes by the file's path and by the settings in the folders above it. So the content is put at the same
# path in a temporary folder, where everything else is a link to the real thing. Caches would be read-only.
_SCRIPT = """
set -e -o noclobber
shopt -s dotglob nullglob
real=$1 root=$2 file=$3 formatter=$4
shift 4
mirror=$(mktemp -d)
trap 'rm -rf "$mirror"' EXIT
cd "$mirror"
for step; do
    entries=("$real"/*)
    [ ${#entries[@]} = 0 ] || printf '%s\\0' "${entries[@]}" | xargs -0 sh -c 'ln -s "$@" .' sh
    rm -f "./$step" .*cache
    real=$real/$step
    shift
    [ $# = 0 ] || { mkdir "./$step"; cd "./$step"; }
done
cd "$mirror/$root"
cat >"$file"
bash -c "$formatter"' "$1"' bash "$file" </dev/null >&2
cat "$file"
"""


class Formatters:
    def __init__(self, commands: Mapping[str, str], root: Path, sandbox: Sandbox) -> None:
        self._commands = [(Glob(glob, root), command) for glob, command in commands.items()]
        self._root = root
        self._sandbox = sandbox

    def command_for(self, path: Path) -> str:
        """Return the formatter of the first glob that matches, or "". Added folders have their own style."""
        if not path.is_relative_to(self._root):
            return ""
        return next((command for glob, command in self._commands if glob.matches(path, [self._root])), "")

    async def format(self, path: Path, content: bytes) -> bytes:
        """Return the content as the file's formatter leaves it, or raise a ToolError that says why it failed."""
        top = repository_of(self._root) or self._root
        root = str(self._root.relative_to(top))
        file = f"./{path.relative_to(self._root)}"
        arguments = [str(top), root, file, self.command_for(path), *path.relative_to(top).parts]
        shell = [shutil.which("bash") or "bash", "-c", _SCRIPT, "bash", *arguments]
        argv = await asyncio.to_thread(self._sandbox.wrap, shell, read_only=True)
        env = self._sandbox.environment() | project_variables(self._root, path.parent)
        return _formatted(await run_filter(argv, content, self._root, env, TIMEOUT), content)


def _formatted(run: Filtered, content: bytes) -> bytes:
    if run.exit_code is None:
        raise ToolError(f"it took over {TIMEOUT} s")
    if run.exit_code != 0:
        raise ToolError(run.stderr or f"exit code {run.exit_code}")
    if run.stdout is None:
        raise ToolError("it made the file too large")
    if content.strip() and not run.stdout.strip():
        raise ToolError("it emptied the file")
    return run.stdout
