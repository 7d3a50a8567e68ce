"""Import statements of Python and ES modules, and the files that they lead to."""

import os
import re
from pathlib import PurePosixPath

from coding_agent.agent.guided.source import Source
from coding_agent.code.grammars import family_of

_NAMED = re.compile(r"(from [\w.]+ import |import \{ )(\w+(?:, \w+)*)(| \} from \S+)")
_MODULE = re.compile(r"""(?<=from ['"])[^'"]+|(?<=^from )[\w.]+|(?<=^import )[\w.]+(?=$| as )""")
_LONGEST_LINE = 88


def import_statement(path: str, name: str, source: Source) -> str | None:
    """How a file imports a name from another, if it can."""
    home, family = PurePosixPath(path), family_of(source.path)
    if family != family_of(path):
        return None
    if source.is_python:
        if line := next((ln for ln in source.lines if ln.startswith("from ") and leads_to(ln, source, path)), ""):
            return f"from {module_of(line)} import {name}"
        parts = [part for part in home.with_suffix("").parts if part != "__init__"]
        parts = parts[parts[:1] == ["src"] :]
        return f"from {'.'.join(parts)} import {name}" if parts and all(map(str.isidentifier, parts)) else None
    if family != family_of("any.ts") or re.search(r"require\(|module\.exports", source.file.text):
        return None
    quote = "'" if " from '" in source.file.text else '"'
    ending = ".js" if re.search(r"\.js['\"]", source.file.text) else home.suffix if "js" in home.suffix else ""
    relative = os.path.relpath(home.with_suffix(""), PurePosixPath(source.path).parent)
    return f"import {{ {name} }} from {quote}{'' if relative.startswith('.') else './'}{relative}{ending}{quote};"


def module_of(statement: str) -> str:
    return next(iter(_MODULE.findall(statement)), "")


def leads_to(statement: str, source: Source, path: str) -> bool:
    """Whether a statement in `source` imports from the file at `path`."""
    module, folder = module_of(statement), PurePosixPath(source.path).parent
    file = re.sub(r"/(?:__init__|index)$", "", str(PurePosixPath(path).with_suffix("")))
    if not source.is_python:
        return module.startswith(".") and os.path.normpath(folder / re.sub(r"\.[cm]?[jt]sx?$", "", module)) == file
    dots, named = len(module) - len(module.lstrip(".")), module.lstrip(".").replace(".", "/")
    roots = [folder.joinpath(*[".."] * (dots - 1))] if dots else [PurePosixPath(), PurePosixPath("src"), folder]
    return bool(module) and any(os.path.normpath(root / named) == file for root in roots)


def narrowed(statement: str, name: str) -> str:
    """A statement that may bring several names, on one line and with just this one if it is plain enough."""
    match = _NAMED.fullmatch(re.sub(r"\( ?|,? ?\)|,(?= \})", "", " ".join(statement.split())))
    return f"{match[1]}{name}{match[3]}" if match else statement


def joined(line: str, statement: str) -> str | None:
    """An import's line with the names of another from the same module, if they fit."""
    old, new = _NAMED.fullmatch(line), _NAMED.fullmatch(statement)
    if not old or not new or (old[1], old[3]) != (new[1], new[3]) or len(line) + len(new[2]) + 2 > _LONGEST_LINE:
        return None
    return f"{old[1]}{old[2]}, {new[2]}{old[3]}"


def unimported(source: Source, name: str, path: str) -> list[str]:
    """A file's lines with a name taken out of each one-line import from `path`."""
    kept = []
    for line in source.lines:
        match = _NAMED.fullmatch(line)
        if not match or name not in match[2].split(", ") or not leads_to(line, source, path):
            kept.append(line)
        elif others := [other for other in match[2].split(", ") if other != name]:
            kept.append(f"{match[1]}{', '.join(others)}{match[3]}")
    return kept
