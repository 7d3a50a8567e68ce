"""Probes show which functions run and what they hold, and leave the program's own output alone."""

import shutil
import subprocess
import sys

import pytest

from coding_agent.code.edit.document import Document
from coding_agent.code.probes import MARK, with_probes

PYTHON = '''class Hive:
    def __init__(self, name):
        self.name = name

    @property
    def label(self): return self.name + "é"


def first_long(
    names,
):
    """The docstring stays one."""
    for name in names:
        if len(name) > 2: return name
    return None


def unused():
    pass


print(Hive(first_long(["a", "Heather"])).label, first_long.__doc__)
'''
JAVASCRIPT = """class Hive extends Object {
  constructor(name) {
    super()
    this.name = name
  }

  get label() { return this.name + "é" }
}

const isLong = name => name.length > 2

function firstLong({ names }) {
  const long = names.filter(isLong)
  if (!long.length) return null
  else return long[0]
}

function unused() {}

console.log(new Hive(firstLong({ names: ["a", "Heather"] })).label)
"""
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


def run(folder, document):
    (folder / document.path).write_text(document.text)
    program = sys.executable if document.is_python else "node"
    return subprocess.run([program, document.path], cwd=folder, capture_output=True, text=True, check=True)


@pytest.mark.parametrize(
    ("document", "variables"),
    [
        (Document("a.py", PYTHON), ["name = 'Heather'", "self = namespace(name='Heather')"]),
        pytest.param(
            Document("a.js", JAVASCRIPT), ['long = ["Heather"]', 'this = {"name":"Heather"}'], marks=needs_node
        ),
    ],
)
def test_each_function_that_runs_prints_its_label_and_variables(tmp_path, document, variables):
    labels = {function: label for label, function in enumerate(document.functions)}
    plain, probed = run(tmp_path, document), run(tmp_path, with_probes(document, labels, variables=True))
    lines = [line.split(MARK) for line in probed.stderr.splitlines()]
    assert probed.stdout == plain.stdout
    assert {(start, int(label)) for start, label, *_ in lines} == {
        ("", label) for function, label in labels.items() if function.name != "unused"
    }
    assert set(variables) <= {field for line in lines for field in line}
