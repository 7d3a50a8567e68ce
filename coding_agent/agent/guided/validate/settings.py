"""Files such as a workflow or a Dockerfile. We cannot run them, so we check the files and numbers that they cite."""

import re
from collections.abc import Iterator, Sequence

from coding_agent.agent.guided.locate.mentions import paths_in
from coding_agent.agent.guided.understand.intent import Intent
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs, is_own_code
from coding_agent.code.validate import Problem

_NUMBER = re.compile(r"(?<![\w.#])\d[\d.]*\d")  # A version or a port.


async def settings_problems(intent: Intent, patch: Patch) -> list[Problem]:
    changed = [patch.document(path) for path in patch.changed if not is_docs(path) and not patch.deletes(path)]
    settings = [one for one in changed if not one.is_code and not one.path.endswith("ignore")]
    files = await patch.files() if settings else []
    problems = [problem for one in settings if patch.is_new(one.path) for problem in _absent_files(intent, one, files)]
    if settings and settings == changed:
        texts = "\n".join(patch.original(one.path).text + one.text for one in settings)
        if lacking := [number for number in _NUMBER.findall(intent.wanted) if number not in texts]:
            problems.append(Problem(settings[-1].path, f"It must have {' and '.join(lacking)}.", blocks=False))
    return problems


def _absent_files(intent: Intent, document: Document, files: Sequence[str]) -> Iterator[Problem]:
    names = {path.rpartition("/")[2] for path in files}
    local = "\n".join(line for line in document.lines if not re.search(r"://|\*|\bif \[|dist/|build/", line))
    for path in paths_in(local):
        name = path.rpartition("/")[2]
        if (is_own_code(name) or name == "requirements.txt") and name not in names and not intent.names(name):
            yield Problem(document.path, f"It must not use {name}, which the project does not have.", blocks=False)
