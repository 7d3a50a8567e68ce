"""Programs that only read, unless an option makes them write or run something."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from coding_agent.guard.programs.options import Arguments, split


@dataclass(frozen=True)
class Reads:
    paths: Sequence[str] = ()
    descends: bool = False  # It shows the content of files in the folders among the paths.
    follows_links: bool = False


@dataclass(frozen=True)
class _Reader:
    unsafe: str = ""  # Options that write, run a program, or take further paths from a file.
    texts: str = ""  # Options whose value is no path.


# Whatever their arguments are, these touch no file.
PRINTERS = frozenset(
    {":", "basename", "dirname", "echo", "exit", "false", "id", "nproc", "printenv", "pwd", "seq", "sleep", "tr"}
    | {"true", "type", "uname", "which", "whoami"}
)

_PLAIN = "cat cd cmp comm df expand fold nl od paste readlink realpath rev tac"
_READERS = dict.fromkeys(_PLAIN.split(), _Reader()) | {
    "cut": _Reader(texts="-d -f -c -b"),
    "diff": _Reader(unsafe="-l --paginate", texts="-x --exclude"),
    "du": _Reader(unsafe="--files0-from -L --dereference", texts="--exclude"),
    "file": _Reader(unsafe="-C --compile -f --files-from -z -Z --uncompress"),
    "head": _Reader(texts="-n -c"),
    "ls": _Reader(unsafe="-L --dereference", texts="-I --ignore"),
    "md5sum": _Reader(unsafe="-c --check"),
    "sha256sum": _Reader(unsafe="-c --check"),
    "sort": _Reader(unsafe="-o --output --compress-program --files0-from -T --temporary-directory", texts="-t -k"),
    "stat": _Reader(texts="-c --format"),
    "tail": _Reader(texts="-n -c"),
    "test": _Reader(unsafe="-v -R"),
    "tree": _Reader(unsafe="-o -R -l --fromfile"),
    "uniq": _Reader(texts="-f -s -w"),
    "wc": _Reader(unsafe="--files0-from"),
}
_GREP_TEXTS = "-e --regexp -A -B -C -m --include --exclude --exclude-dir"
_RG_TEXTS = "-e --regexp -A -B -C -m -g --glob --iglob -t --type -T --type-not -r --replace"
_FIND_UNSAFE = re.compile(r"-(delete|exec.*|ok.*|fprint.*|fls|files0-from|follow|L|f)")
_VERSION = re.compile(
    r"(python[\d.]*|node|npm|git|make|gcc|clang|ruby|java|rg|bash|php|perl|cmake|uv|deno|bun|docker|psql) --version"
    r"|(node|npm|ruby|php|perl|make|bun) -v|python[\d.]* -V|javac? -version"
)
# These may load the project's code or settings, so they are harmless only in the sandbox.
_INQUIRY = re.compile(
    r"[\w.+-]+ (--version|--help)|(cargo|rustc|pip3?|ruff|mypy|pytest) -V|(tsc|yarn|pnpm|eslint) -v|go (version|env)"
    r"|(uv )?pip3? (list|freeze|check|show [\w. -]+)|(npm|pnpm|yarn) (ls|list|why)( [\w@/.=-]+)*"
)

_ADDRESS = r"(\d+|\$|/([^/\\\[\n]|\\.|\[[^]/\\\[\n]+\])*/)"
_SED_STEP = re.compile(
    rf"\s*({_ADDRESS}(,({_ADDRESS}|\+\d+))?)?!?\s*"
    r"([pdq=]|s(?P<d>[/|#])((?!(?P=d))[^\\\[\n]|\\.|\[[^]/|#\\\[\n]+\])*(?P=d)((?!(?P=d))[^\\\n]|\\.)*(?P=d)[gpiI\d]*)"
    r"\s*(;|$)"
)
_AWK_UNSAFE = re.compile(r"system|getline|ARGV|SYMTAB|@|\\\n|(?<!\|)\|(?!\|)|print.*>", re.DOTALL)


def reading(program: str, words: Sequence[str]) -> Reads | None:
    """What the program reads, or None if it may do more than read."""
    if program in _READERS:
        return _tabled(program, words)
    if program in _SPECIAL:
        return _SPECIAL[program](words)
    return Reads() if _touches_no_file(program, words) else None


def _touches_no_file(program: str, words: Sequence[str]) -> bool:
    match program:
        case "command":
            return words[:1] in (["-v"], ["-V"])
        case "printf":  # Both `-v` and `%n` set a variable.
            return not re.search(r"^-|%[^a-z]*n", "".join(words))
        case "date":
            return all(word.startswith("+") or word == "-u" for word in words)
        case "set":
            return all(re.fullmatch(r"-[euxo]+|pipefail", word) for word in words)
        case "env" | "wait" | "hostname" | "uptime" | "arch":
            return not words
    return _VERSION.fullmatch(" ".join([program, *words])) is not None


def is_inquiry(words: Sequence[str]) -> bool:
    return _INQUIRY.fullmatch(re.sub(r"^python[\d.]* -m (?=pip|pytest)", "", " ".join(words))) is not None


def _tabled(program: str, words: Sequence[str]) -> Reads | None:
    arguments = split(words, _READERS[program].texts)
    if arguments.has(_READERS[program].unsafe) or (program == "uniq" and len(arguments.operands) > 1):
        return None
    if program == "cd" and arguments.operands in ([], ["-"]):
        return None
    return Reads([*arguments.operands, *arguments.attached] or ["."], descends=program == "diff")


def _grep(words: Sequence[str]) -> Reads:
    arguments = split(words, _GREP_TEXTS)
    follows = arguments.has("-R -S --dereference-recursive")
    return _search(arguments, follows or arguments.has("-r --recursive -d --directories"), follows)


def _ripgrep(words: Sequence[str]) -> Reads | None:
    arguments = split(words, _RG_TEXTS)
    if arguments.has("--pre --hostname-bin -z --search-zip"):
        return None
    if "--files" in arguments.options and not arguments.has("-L --follow"):
        return Reads([".", *arguments.operands, *arguments.attached])
    return _search(arguments, True, arguments.has("-L --follow"))


def _search(arguments: Arguments, descends: bool, follows_links: bool) -> Reads:
    starts_with_pattern = not arguments.has("-e --regexp -f --file --files --exclude-from --ignore-file")
    paths = arguments.operands[starts_with_pattern:]
    # An operand may really be the value of an option, which leaves the program to search where it stands.
    is_certain = paths and not any(option.startswith("--") or option in "-f-d-j-M-E" for option in arguments.options)
    return Reads([*paths, *arguments.attached, *([] if is_certain else ["."])], descends, follows_links)


def _find(words: Sequence[str]) -> Reads | None:
    if any(_FIND_UNSAFE.fullmatch(word) for word in words):
        return None
    starts = takewhile(lambda word: not re.match(r"-[a-z]|[(!]", word), words)
    return Reads([".", *starts])


def _sed(words: Sequence[str]) -> Reads | None:
    arguments = split(words, "-e")
    scripts = [value for _, value in arguments.values]
    paths = arguments.operands[0 if scripts else 1 :]
    is_safe = set(arguments.options) <= {"-n", "-E", "-r", "-e"} and not any(
        _SED_STEP.sub("", script) for script in scripts or arguments.operands[:1]
    )
    return Reads(paths) if is_safe else None


def _awk(words: Sequence[str]) -> Reads | None:
    arguments = split(words, "-F -v")
    if not arguments.operands or set(arguments.options) - {"-F", "-v"} or _AWK_UNSAFE.search(arguments.operands[0]):
        return None
    return Reads(arguments.operands[1:])


def _jq(words: Sequence[str]) -> Reads | None:
    arguments = split(words)
    if set(arguments.options) - {"-r", "-c", "-S", "-e", "-s"} or re.search("import|include", " ".join(words)):
        return None
    return Reads(arguments.operands[1:])


_SPECIAL = {"grep": _grep, "egrep": _grep, "fgrep": _grep, "rg": _ripgrep, "find": _find}
_SPECIAL |= {"sed": _sed, "awk": _awk, "jq": _jq}
