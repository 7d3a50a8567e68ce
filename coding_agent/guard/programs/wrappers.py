"""Programs that run other programs, replaced by what they run."""

import re
from dataclasses import replace

from coding_agent.guard.shell.parser import parse
from coding_agent.guard.shell.parts import Folders, Invocation, Part, Unclear
from coding_agent.guard.shell.words import Word

SHELLS = ("sh", "bash", "dash", "zsh", "ksh")

# Each wrapper's own options and operands, matched against its arguments with a space after each.
_WRAPPERS = {
    "builtin": r"",
    "busybox": r"",
    "command": r"(-p )?",
    "doas": r"(-u \S+ |-n )*",
    "env": r"(-u \w+ |--unset=\w+ |-i )*",
    "exec": r"",
    "nice": r"(-n ?-?\d+ |-\d+ )?",
    "nohup": r"",
    "setsid": r"(-[fw] )*",
    "stdbuf": r"(-[ioe] ?\w+ )*",
    "sudo": r"(-[ug] \S+ |-[EHnS]+ )*",
    "time": r"(-[pv] )*",
    "timeout": r"(-[ks] ?\w+ |--(signal|kill-after)=\w+ |--(foreground|preserve-status) )*[\d.]+[smhd]? ",
    "watch": r"(-n ?[\d.]+ |-[dtx] )*",
    "xargs": r"(-[0rtx]+ |-[nPLsdI] ?\S+ |--(null|no-run-if-empty) |--max-(args|procs)=\d+ )*",
}
_KEPT = ("sudo", "doas", "watch", "busybox", "nohup")  # These matter in themselves too.
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_INPUT = Word("...", known=False)
_DEEPEST = 8


def parts_of(text: str, folders: Folders, depth: int = 0) -> list[Part]:
    """Everything that a command line does, with wrappers seen through."""
    return [inner for part in parse(text, folders) for inner in _unwrap(part, depth)]


def _unwrap(part: Part, depth: int) -> list[Part]:
    if not isinstance(part, Invocation):
        return [part]
    if depth > _DEEPEST:
        return [Unclear("it is nested too deeply")]
    if not part.words[0].known or part.words[0].pattern:
        return [Unclear("the name of its program is computed")]
    inner = _inner(part, depth + 1)
    if inner is None:
        return [part]
    return [part, *inner] if part.program in _KEPT or not part.is_installed else inner


def _inner(call: Invocation, depth: int) -> list[Part] | None:
    if call.program in SHELLS:
        return _shell(call, depth)
    if call.program in ("eval", "trap"):
        code = " ".join(call.texts[1:] if call.program == "eval" else call.texts[1:2])
        return [Unclear(f"{call.program} runs text as code"), *parts_of(code, call.folders, depth)]
    if call.program == "find":
        return _find(call, depth)
    if call.program in _WRAPPERS and call.texts[:2] not in (["command", "-v"], ["command", "-V"]):
        return _wrapped(call, depth)
    return None


def _wrapped(call: Invocation, depth: int) -> list[Part] | None:
    flat = "".join(re.sub(r"\s", "_", text) + " " for text in call.texts[1:])
    own = re.match(rf"{_WRAPPERS[call.program]}(-- )?([A-Za-z_]\w*=\S* )*", flat)
    count = 1 + (own.group().count(" ") if own else 0)
    words = call.words[count:]
    if not words:
        return None
    if not own or words[0].text.startswith("-") or any(word != Word(word.text) for word in call.words[:count]):
        return [Unclear(f"the options of {call.program} are not understood")]
    if call.program == "xargs":
        marker = re.search(r"-I ?(\S+)", own.group())
        words = _filled(words, marker[1]) if marker else (*words, _INPUT)
    variables = (*call.variables, *re.findall(r"(?<!\S)(\w+)=", own.group()))
    return _unwrap(Invocation(words, call.folders, variables), depth)


def _shell(call: Invocation, depth: int) -> list[Part] | None:
    rest = list(call.words[1:])
    flags = ""
    while rest and re.fullmatch(r"-[a-z]+|pipefail", rest[0].text):
        flags += rest.pop(0).text.replace("pipefail", "")
    if call.texts[1:] == ["--version"]:
        return None
    if not rest or "s" in flags or not rest[0].known or rest[0].text.startswith(("-", "+", "/dev/")):
        return [call, Unclear("it hands a shell code that cannot be seen")]
    if "c" not in flags:
        return None
    inner = parts_of(rest[0].text, call.folders, depth)
    is_plain = call.program in ("sh", "bash") and set(flags) <= set("-ceuxol") and not call.variables
    return inner if is_plain and not rest[0].pattern else [call, *inner]


def _find(call: Invocation, depth: int) -> list[Part] | None:
    own: list[Word] = []
    inner: list[Part] = []
    rest = iter(call.words)
    for word in rest:
        if word.text not in _FIND_ACTIONS:
            own.append(word)
            continue
        action: list[Word] = []
        for argument in rest:
            if argument.text == ";" or (argument.text == "+" and action[-1:] == [Word("{}")]):
                break
            action.append(argument)
        folders = frozenset({None}) if word.text.endswith("dir") else call.folders
        inner += _unwrap(Invocation(_filled(tuple(action), "{}") or (_INPUT,), folders, call.variables), depth)
    return [replace(call, words=tuple(own)), *inner] if inner else None


def _filled(words: tuple[Word, ...], marker: str) -> tuple[Word, ...]:
    return tuple(Word(word.text, known=False) if marker in word.text else word for word in words)
