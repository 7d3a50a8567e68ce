"""Syntax colour from the terminal's own palette, so that it suits light and dark backgrounds alike."""

from rich.style import Style
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.text import Text

# No yellow or blue, each of which is hard to read on one background, and no red or green, which a diff needs.
_THEME = ANSISyntaxTheme(
    {
        ("Comment",): Style(dim=True),
        ("Keyword",): Style(color="magenta"),
        ("Operator", "Word"): Style(color="magenta"),
        ("Name", "Tag"): Style(color="magenta"),
        ("Name", "Class"): Style(bold=True),
        ("Name", "Function"): Style(bold=True),
        ("Literal", "Number"): Style(color="cyan"),
        ("Literal", "String"): Style(color="cyan"),
    }
)


def highlight(lines: list[str], language: str) -> list[Text]:
    """Return the lines in colour, or plain if the lexer would alter their text."""
    coloured = Syntax("", language or "text", theme=_THEME).highlight("\n".join(lines)).split(allow_blank=True)
    if [line.plain for line in coloured[: len(lines)]] != lines:
        return [Text(line) for line in lines]
    return coloured[: len(lines)]


def language_of(file_name: str) -> str:
    return Syntax.guess_lexer(file_name)
