"""The ways to run a program that its README shows. They come with real arguments, which a model can only guess."""

import re
from collections.abc import Sequence

from coding_agent.agent.guided.locate.views import readable
from coding_agent.agent.guided.understand.intent import warns_against
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch

_COMMAND = re.compile(r"(?:^\s*(?:\$ )?|`)((?:python3?|node|ruby|php) (?:-m )?([\w./-]+)[^`<>|;&#$\[\n]*)(.?)", re.M)
_MOST_COMMANDS = 3


def documented_commands(patch: Patch, files: Sequence[str], programs: Sequence[Document]) -> dict[str, Document]:
    """Each command with the program that it starts. One with a placeholder cannot be run."""
    readme = "".join(one.text for one in readable(patch, [path for path in files if path.lower() == "readme.md"]))
    found = {}
    for command, target, following in _COMMAND.findall(readme):
        module = target.replace(".", "/")
        paths = {target.removeprefix("./"), f"{module}.py", f"{module}/__main__.py"}
        program = next((one for one in programs if paths & {one.path, one.path.removeprefix("src/")}), None)
        if program and following not in ("<", "[", "$") and not warns_against(command, readme):
            found[re.sub(r"^python ", "python3 ", command.strip())] = program
    return dict(list(found.items())[:_MOST_COMMANDS])
