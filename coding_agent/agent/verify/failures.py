"""Reading a check's output."""

import re

_FAILURE = re.compile(
    r"""^\s*(?:
        (?:FAILED|ERROR)\ (?P<pytest>[^\s(]\S*)
      | (?:FAIL|ERROR):\ (?P<unittest>.+)
      | not\ ok\ \d+\ (?:-\ )?(?P<tap>.+)
      | (?:[✖✕●]|FAIL\ )\ *(?P<javascript>(?!failing\ tests)\S.*?)(?:\ \([\d.]+\ ?m?s\))?$
      | ---\ FAIL:\ (?P<go>\S+)
      | test\ (?P<cargo>\S+)\ \.\.\.\ FAILED
      | \S+?[(:]\d+[,:\d)]*:?\ (?:-\ )?error:?\ (?P<compiler>.+)
    )""",
    re.M | re.X,
)
_PYTEST_ERROR = re.compile(r"^(?:(?:>|    ).*\n(?:.*\^\n)?)?(?:E .*\n?){1,8}", re.M)
_END_OF_A_TRACEBACK = re.compile(r"^    \S.*\n(?: +[~^]+\n)?[\w.]*(?:Error|Exception)\b.*(?:\n.+){0,4}", re.M)
_NO_RUNNER = re.compile(r"No module named '?pytest|: (?:command )?not found$", re.M)
_NO_TESTS = re.compile(r"^(?:=+ )?no tests ran|^Ran 0 tests|^[#ℹ] tests 0$", re.M)
_NOISE = re.compile(
    r"^\s*(?:[.FEsxX]+\s*(?:\[ *\d+%\])?$|[=_^~-]{3,}\s*$|={3}|\.{3}$|# |ok \d|[✔✓ℹ]|1\.\.\d|TAP version|duration_ms"
    r"|PASS |--- PASS|=== RUN|ok\s+\S+\s+(?:[\d.]+s|\(cached\))$|test \S+ \.\.\. ok$"
    r"|(?:type|failureType|code|name|operator|stack|location):|.*(?:node:internal|node:async_hooks|site-packages))"
)

UNNAMED = "the command itself"


def failing(output: str) -> frozenset[str]:
    """The names of what failed in a failed run, without the times and line numbers that vary between runs."""
    return frozenset(match[match.lastgroup or 0].strip() for match in _FAILURE.finditer(output)) or frozenset([UNNAMED])


def never_ran(output: str, succeeded: bool) -> bool:
    """Whether the runner or the tests are missing, which says nothing about the code either way."""
    missing = _NO_TESTS.search(output) or (not succeeded and _NO_RUNNER.search(output))
    return bool(missing) and failing(output) == {UNNAMED}


def ran_tests(output: str) -> bool:
    """Whether some tests passed. A run that stops at an import says nothing of how long the tests take."""
    return re.search(r"\b[1-9]\d* passed\b|^[#ℹ] pass [1-9]", output, re.MULTILINE) is not None


def report_on(output: str, names: frozenset[str]) -> str:
    """A run's output without pytest's reports on other failures than these."""
    start, *reports = re.split(r"^(?=_{3,} .* _{3,}$|=+ short test summary)", output, flags=re.MULTILINE)
    tests = {name.rpartition("::")[2] for name in names}
    meant = [report for report in reports if tests & set(re.split(r"[ .]", report.partition("\n")[0]))]
    return "".join([start, *meant]) if meant else output


def complaint(output: str, size: int) -> str:
    """What went wrong in the first failure. The rest of the test, or of the traceback, is left out."""
    marked = _PYTEST_ERROR.search(output) or _END_OF_A_TRACEBACK.search(output)
    return trim_output(re.sub(r" at 0x[0-9a-f]+", "", marked[0]) if marked else output, size)


def trim_output(output: str, size: int) -> str:
    """The first failures without progress marks, passes or the runner's own frames, in about `size` characters."""
    kept = "\n".join(line[:200].rstrip() for line in output.splitlines() if line.strip() and not _NOISE.match(line))
    return kept if len(kept) <= size else kept[:size].rpartition("\n")[0]
