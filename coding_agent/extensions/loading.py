"""Finding the skills and the commands."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from coding_agent.core.errors import ToolError
from coding_agent.core.skills import Skill
from coding_agent.extensions.frontmatter import MarkdownFile, read_markdown
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.ignores import repository_of

FOLDERS = (".agents", ".claude")
NAME = re.compile(r"\w[\w.:-]{0,99}")
ARGUMENTS = "$ARGUMENTS"


@dataclass(frozen=True)
class PromptCommand:
    """What `/name` sends: a command file's text, or a skill's."""

    description: str
    body: str
    hint: str = ""  # What to type after the name.
    skill: Skill | None = None

    def expand(self, arguments: str) -> str:
        if ARGUMENTS in self.body or self.skill:
            return self.body.replace(ARGUMENTS, arguments).strip()
        return f"{self.body}\n\n{arguments}".strip()


@dataclass
class Extensions:
    skills: list[Skill] = field(default_factory=list)  # Those that the model may load by itself.
    commands: dict[str, PromptCommand] = field(default_factory=dict)  # What the user may type, by name.
    problems: list[str] = field(default_factory=list)


def load_extensions(project: Path) -> Extensions:
    """The first of each name wins: the project's, its repository's, then the user's; and a skill before a command."""
    found, taken = Extensions(), set[str]()
    for file, default_name, resolve in _candidates(project):
        try:
            markdown = read_markdown(resolve(file))
            is_skill = file.name == "SKILL.md"
            name = (markdown.fields.get("name") if is_skill else "") or default_name
            name = "-".join(name.split())
            if not NAME.fullmatch(name):
                raise ValueError(f"{name[:40]!r} cannot be typed after a slash")
            skill = _skill(name, markdown, resolve(file.parent)) if is_skill else None
            command = _command(markdown, skill)
        except (ValueError, ToolError) as error:
            found.problems.append(f"Skipping {file}: {str(error).rstrip('.')}.")
            continue
        if name not in taken:
            taken.add(name)
            if skill and markdown.fields.get("disable-model-invocation", "").lower() != "true":
                found.skills.append(skill)
            if markdown.fields.get("user-invocable", "").lower() != "false":
                found.commands[name] = command
    return found


def _candidates(project: Path) -> Iterator[tuple[Path, str, Callable[[Path], Path]]]:
    """Each file, its name unless it gives one, and how to follow links. A repository's may not leave it."""
    top = repository_of(project) or project
    places: dict[Path, Callable[[Path], Path]] = {}
    for place in (project, *project.parents):
        if place.is_relative_to(top):
            places[place] = partial(_inside, top)
    places[Path.home().resolve()] = Path.resolve
    for root, resolve in places.items():
        for folder in FOLDERS:
            for skill in sorted((root / folder / "skills").glob("*/")):
                if any(skill.glob("SKILL.md")):
                    yield skill / "SKILL.md", skill.name, resolve
            commands = root / folder / "commands"
            for file in sorted(commands.rglob("*.md")):
                yield file, ":".join(file.relative_to(commands).with_suffix("").parts), resolve


def _inside(project: Path, path: Path) -> Path:
    try:
        return PathPolicy(project).readable(path)
    except ToolError:
        raise ValueError("it leads out of the project, or to a secret file") from None


def _skill(name: str, markdown: MarkdownFile, folder: Path) -> Skill:
    if not (description := markdown.fields.get("description")):
        raise ValueError("its front matter has no description")
    return Skill(name, description, markdown.body, folder)


def _command(markdown: MarkdownFile, skill: Skill | None) -> PromptCommand:
    if not markdown.body and not skill:
        raise ValueError("it is empty")
    description = markdown.fields.get("description") or markdown.body.partition("\n")[0].lstrip("# ")
    return PromptCommand(description, markdown.body, markdown.fields.get("argument-hint", ""), skill)
