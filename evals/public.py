"""One-file Python tasks from a JSONL file, such as EditEval's or HumanEvalFix's. None is kept in this repository."""

import hashlib
import textwrap
from pathlib import Path

from pydantic import BaseModel, ValidationError

from coding_agent.frontends.bench.tasks import Substitution
from evals.catalog import EvalError, Project, Task

FILE = "solution.py"


class Record(BaseModel):
    id: str
    instruction: str
    before: str
    after: str
    tests: str  # Run after the file, as one program.
    example_test: str = ""  # Likewise, but the project has it as a test.


def load_public_tasks(path: Path) -> dict[str, Task]:
    """In the order of their names' hashes, so that the first few are a fair sample. A third are held out."""
    try:
        records = [Record.model_validate_json(line) for line in path.read_bytes().splitlines() if line.strip()]
    except OSError as error:
        raise EvalError(f"Cannot read {path}: {error.strerror}.") from error
    except ValidationError as error:
        raise EvalError(f"{path} holds a line that is not a task: {error.errors()[0]['msg']}") from error
    return {task.name: task for task in map(_task, sorted(records, key=_hash))}


def _hash(record: Record) -> int:
    return int(hashlib.sha256(record.id.encode()).hexdigest(), 16)


def _task(record: Record) -> Task:
    files = {FILE: record.before}
    if record.example_test:
        body = textwrap.indent(record.example_test.strip("\n"), "    ")
        files["test_solution.py"] = f"from solution import *\n\n\ndef test_example():\n{body}\n"
    return Task(
        name=record.id.replace("/", "-"),
        project=Project(language="python", files=files),
        held_out=_hash(record) % 3 == 0,
        kind="public",
        group="public bug" if record.example_test else "public edit",
        prompts=(record.instruction,),
        check=f"exec(open({FILE!r}, encoding='utf-8').read() + '\\n' + {record.tests!r})",
        solution=(Substitution(file=FILE, old=record.before, new=record.after),),
        free=(FILE,),
    )
