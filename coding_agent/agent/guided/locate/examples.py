"""The commands that a request or a README spells out, and what the request says that they print."""

import re
from difflib import SequenceMatcher
from itertools import combinations

from coding_agent.agent.guided.locate.views import readable
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch

MAX_COMMANDS = 50
MAX_BLOCKS = 10
MAX_BLOCK = 4000  # Characters.
MIN_LIKENESS = 0.4

FLAG = re.compile(r"(?<![\w-])--([a-z][\w-]*)")
_PROSE = re.compile(r"\w[,.?!](?: |$)|\b(?:shows|prints|says|gives|crashes|fails|should|is|but|when)\b")
_COMMAND = re.compile(
    r"(?:^[ \t]*(?:\$ )?|`)((?:python3?|node|ruby|php|(?:go|cargo|npm) run|npm(?= start)) [^`<>|;&#$\[\n]+)(?=[`#]|$)",
    re.MULTILINE,
)
_QUOTED_COMMAND = re.compile(r"(?:`|\$ )(?:python|node|ruby|php|go|cargo|npm)[^`\n]*")
_QUOTED_OUTPUT = (
    r"""`?,?\s+(?:(?:and|it|which|should|must|would|will|to) ){0,3}(?:print|say|show|output|give)s?:?\s+"""
    r"""(?:"([^"\n]+)"|`([^`\n]+)`)"""
)
_QUOTE = re.compile(r'"([^"\n]+)"|`([^`\n]+)`')
_COMMAND_NAMES = (
    re.compile(r"""(?<!\S)[`"']([a-z][\w-]*)(?:[`"']|(?: [^`]*)`)"""),
    re.compile(r"\b([a-z][\w-]*) (?:sub)?command\b"),
    re.compile(r"command[:,]? (?:called |named )?([a-z][\w-]*)"),
)
_NEXT_LINE = r"\n[ \t]*([^$`\s].*)"
_INSIDE_FENCES = re.compile(r"^ *```\w*\n(.*?)\n *```", re.MULTILINE | re.DOTALL)
_PROMPT_LINE = re.compile(r"^ *\$ .*\n", re.MULTILINE)


def commands_in(text: str) -> list[str]:
    """The commands that a text spells out whole, and that start a program."""
    commands = [re.sub(r"^python ", "python3 ", command.strip()) for command in _COMMAND.findall(text)[:MAX_COMMANDS]]
    return [command for command in dict.fromkeys(commands) if not _is_a_sentence(command, text)]


def _is_a_sentence(command: str, text: str) -> bool:
    arguments = command.partition(" ")[2]
    is_marked = f"{arguments}`" in text
    return not is_marked and _PROSE.search(re.sub(r"\"[^\"]*\"|'[^']*'", "", arguments)) is not None


def arguments_of(command: str) -> list[str]:
    """The words that follow the program's name. Quoted ones count as one."""
    words = re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", re.sub(r"^\w+=\S* ", "", command))
    return [word for word in words if word not in ("-m", "--")][2:]


def command_names_in(text: str) -> list[str]:
    """The words that may be a command's name: those in quotes, and those beside the word "command"."""
    return list(dict.fromkeys(name for pattern in _COMMAND_NAMES for name in pattern.findall(text)))


def numbers_in(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))


def numbers_in_the_prose(request: str) -> set[str]:
    """The numbers that a request gives outside its commands."""
    return set(re.findall(r"\b\d+\b", _QUOTED_COMMAND.sub("", request)))


def promised_output(command: str, text: str) -> str:
    """What a text quotes right after a command, or shows below it as a terminal would."""
    arguments = re.escape(command.partition(" ")[2])
    if quoted := re.search(arguments + _QUOTED_OUTPUT, text):
        return quoted[1] or quoted[2]
    below = re.search(rf"\$ \S+ {arguments}{_NEXT_LINE}", text)
    return below[1].strip() if below else ""


def twin_blocks(text: str) -> list[tuple[str, str]]:
    """Pairs of pasted blocks that are alike, as an output and its right version are."""
    pairs = combinations(_blocks_in(text.replace("\r\n", "\n"))[:MAX_BLOCKS], 2)
    return [(one, other) for one, other in pairs if are_alike(one, other)]


def _blocks_in(text: str) -> list[str]:
    """What is between fences, or else each paragraph without its heading. A line with a prompt is no output."""
    blocks = _INSIDE_FENCES.findall(text) or re.split(r"\n\s*\n|^.*:\n", text, flags=re.MULTILINE)
    return [_PROMPT_LINE.sub("", block) for block in blocks if block.strip() and len(block) <= MAX_BLOCK]


def are_alike(one: str, other: str) -> bool:
    """By words in any order, since the order may be the bug."""
    return SequenceMatcher(None, sorted(one.split()), sorted(other.split())).ratio() >= MIN_LIKENESS


def quoted_phrases(text: str) -> list[str]:
    """What a text quotes that may be output. A single word is more often a name."""
    quotes = [in_quotes or in_backticks for in_quotes, in_backticks in _QUOTE.findall(text)]
    return [quote for quote in quotes if " " in quote and not commands_in(f"`{quote}`")]


def prints(output: str, text: str) -> bool:
    """Whether an output has a text's words and figures, whatever the case and the spacing."""
    words = r"\s+".join(map(re.escape, text.split()))
    return re.search(rf"(?<![\w.-]){words}(?!\.?\w)", output, re.IGNORECASE) is not None


def prints_exactly(output: str, text: str) -> bool:
    """Whether a text is all of an output, or a whole line with a figure. Any other line may be a mere heading."""
    if text.split() == output.split():
        return True
    return any(map(str.isdigit, text)) and text.split() in map(str.split, output.split("\n"))


def readme_commands(patch: Patch) -> list[str]:
    return commands_in("".join(document.text for document in readable(patch, ["README.md"])))


def documented_commands(patch: Patch, programs: list[Document]) -> list[str]:
    """The README's commands for some programs. They come with real arguments, which a model can only guess."""
    return [command for command in readme_commands(patch) if starts_one_of(command, programs)]


def starts_one_of(command: str, programs: list[Document]) -> bool:
    target = command.replace(" -m ", " ").split()[1].removeprefix("./")
    module = target.replace(".", "/")
    paths = {target, f"{module}.py", f"{module}/__main__.py"}
    return any(program.path.removeprefix("src/") in paths or program.path in paths for program in programs)
