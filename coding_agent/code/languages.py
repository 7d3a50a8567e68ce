"""What the agent knows of each programming language: one row of a table."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: str
    grammar: str  # The package and function that give its tree-sitter grammar.
    family: str  # Files of one family can use each other's names, and share a language server.
    comment: str = "//"
    block_end: str = "}"
    test_file: str = ""  # Where the tests of {folder}{stem}{suffix} go, in a project that has none yet.
    test_commands: dict[str, str] = field(default_factory=dict)  # By a file that shows that the command applies.
    run: str = ""  # Runs {path}, which is in {folder}, as a program.
    main: str = ""  # A pattern that marks a file as a program.
    abort: str = ""  # A statement that fails any test that reaches it.


_NODE_MAIN = r"process\.argv|require\.main|^#!"
_THROW = 'if (Date.now()) throw new Error("reached");'

LANGUAGES = (
    Language(
        "python",
        ".py .pyi .pyw",
        "tree_sitter_python.language",
        "python",
        comment="#",
        test_file="{folder}test_{stem}.py",
        run="python3 {path}",
        main=r"__name__ ==|sys\.argv|parse_args\(",
        abort='raise BaseException("reached")',
    ),
    Language(
        "javascript",
        ".js .jsx .mjs .cjs",
        "tree_sitter_javascript.language",
        "typescript",
        test_file="{folder}{stem}.test{suffix}",
        test_commands={"*.test.js": "node --test", "*.test.[cm]js": "node --test"},
        run="node {path}",
        main=_NODE_MAIN,
        abort=_THROW,
    ),
    Language(
        "typescript",
        ".ts .mts .cts",
        "tree_sitter_typescript.language_typescript",
        "typescript",
        test_file="{folder}{stem}.test{suffix}",
        run="npx --no-install tsx {path}",
        main=_NODE_MAIN,
        abort=_THROW,
    ),
    Language("tsx", ".tsx", "tree_sitter_typescript.language_tsx", "typescript", test_file="{folder}{stem}.test.tsx"),
    Language(
        "go",
        ".go",
        "tree_sitter_go.language",
        "go",
        test_file="{folder}{stem}_test.go",
        run="go run ./{folder}",
        main=r"^func main\(",
        abort='if true { panic("reached") }',
    ),
    Language(
        "rust",
        ".rs",
        "tree_sitter_rust.language",
        "rust",
        test_file="{path}",
        run="cargo run --quiet --offline",
        main=r"^fn main\(",
        abort='if true { panic!("reached"); }',
    ),
    Language(
        "java",
        ".java",
        "tree_sitter_java.language",
        "java",
        test_file="{folder}{stem}Test.java",
        test_commands={"pom.xml": "mvn --quiet --offline test", "gradlew": "./gradlew --offline test"},
        run="javac -d /tmp/classes -sourcepath .:src:src/main/java {path} && java -cp /tmp/classes {stem}",
        main=r"static void main\(",
        abort='if (true) throw new Error("reached");',
    ),
    Language(
        "csharp",
        ".cs",
        "tree_sitter_c_sharp.language",
        "csharp",
        test_file="tests/{stem}Tests.cs",
        test_commands={"*.sln": "dotnet test --no-restore"},
        run="dotnet run --no-restore",
        abort='if (true) throw new System.Exception("reached");',
    ),
    Language(
        "ruby",
        ".rb",
        "tree_sitter_ruby.language",
        "ruby",
        comment="#",
        block_end="end",
        test_file="test/{stem}_test.rb",
        test_commands={
            "spec/*_spec.rb": "rspec",
            "*test*.rb": """ruby -Ilib -Itest -e 'Dir["{,test/**/}{test_*,*_test}.rb"].each { require "./#{_1}" }'""",
        },
        run="ruby {path}",
        main=r"ARGV|\$PROGRAM_NAME|\$0",
        abort='raise Exception, "reached"',
    ),
    Language(
        "php",
        ".php",
        "tree_sitter_php.language_php",
        "php",
        test_file="tests/{stem}Test.php",
        test_commands={"phpunit.xml*": "vendor/bin/phpunit"},
        run="php {path}",
        main=r"\$argv",
        abort='throw new \\Error("reached");',
    ),
    Language("c", ".c", "tree_sitter_c.language", "c"),
    # A header may be either, and the C++ grammar reads nearly all C.
    Language("cpp", ".h .cc .cpp .cxx .hh .hpp .hxx", "tree_sitter_cpp.language", "c"),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}


def language_for(path: str) -> Language | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())


def test_command(files: Sequence[str]) -> str | None:
    """The usual way to run the tests of a project that has these files."""
    commands = (pair for language in LANGUAGES for pair in language.test_commands.items())
    return next((command for marker, command in commands if any(fnmatch(path, marker) for path in files)), None)


def run_command(path: str) -> str:
    """The command that runs a file as a program, or ""."""
    if package := re.fullmatch(r"(?:(src)/)?(\w+)/__main__\.py", path):  # Run as a file, it cannot import its package.
        return f"{'PYTHONPATH=src ' if package[1] else ''}python3 -m {package[2]}"
    language = language_for(path)
    if language is None or shlex.quote(path) != path or path.startswith("-"):
        return ""
    return filled(language.run, path)


def filled(template: str, path: str) -> str:
    """A row's template, for one file."""
    file = PurePosixPath(path)
    return template.format(path=path, folder=path.removesuffix(file.name), stem=file.stem, suffix=file.suffix)
