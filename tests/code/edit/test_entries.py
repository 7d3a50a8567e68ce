"""Where one more entry goes, and how much of what a model writes there is kept."""

import pytest

from coding_agent.code.edit.document import Document
from coding_agent.code.edit.entries import MissingField, gap_for_an_argument, gap_for_an_entry


def added(path, text, written, owner=""):
    owner = owner or (Document(path, text).unit_at(1).name if Document(path, text).is_code else "")
    missing = MissingField(path, "", name="lot", owner=owner, beside=frozenset({"name", "size"}))
    gap = gap_for_an_entry(Document(path, text), missing)
    return gap and gap.filled(written)


@pytest.mark.parametrize(
    ("path", "text", "written", "expected"),
    [
        ("a.json", '{"name": "a, b", "size": [1, 2]}\n', " 3}", '{"name": "a, b", "size": [1, 2], "lot": 3}\n'),
        ("a.json", '{\n  "size": 1\n}\n', " 3,", '{\n  "size": 1,\n  "lot": 3\n}\n'),
        (
            "a.json",
            '{\n  "size": {\n    "w": 1\n  },\n  "z": 2\n}',
            " 3",
            '{\n  "size": {\n    "w": 1\n  },\n  "lot": 3,\n  "z": 2\n}',
        ),
        ("a.ini", "[a]\nsize = 1\n\n[b]\nz = 2", " 3, 4", "[a]\nsize = 1\nlot = 3, 4\n\n[b]\nz = 2"),
        ("a.ini", "[a]\nsize=1", "3", "[a]\nsize=1\nlot=3"),
        ("a.yaml", "a:\n  size: 1  # cm\n", " 3", "a:\n  size: 1  # cm\n  lot: 3\n"),
        ("a.py", "A = {'name': f(1, 2)}\n", " r.get('lot', '}')}", "A = {'name': f(1, 2), 'lot': r.get('lot', '}')}\n"),
        ("a.js", "f({\n  size: 1, // cm\n});\n", " r.lot, // new", "f({\n  size: 1, // cm\n  lot: r.lot,\n});\n"),
        ("a.js", "f({\n  size: 1 // cm\n});\n", " r.lot", "f({\n  size: 1, // cm\n  lot: r.lot\n});\n"),
        ("a.ts", "type A = {\n  size?: 1;\n};\n", " string;", "type A = {\n  size?: 1;\n  lot?: string;\n};\n"),
        ("a.js", "f({\n  size: a +\n    2,\n});\n", " 3", "f({\n  size: a +\n    2,\n  lot: 3,\n});\n"),
        (
            "a.js",
            "f({ size: g(/[;)]/, 'é') }); // a, size: 1\n",
            " 3",
            "f({ size: g(/[;)]/, 'é'), lot: 3 }); // a, size: 1\n",
        ),
        ("a.ini", "size = 1\n", " 5  # seconds", "size = 1\nlot = 5\n"),
        ("a.ini", "[a]\nsize = 1\n[b]\nsize = 2\n", " 3", None),
        ("a.json", '{"a": {"size": 1}, "b": {"size": 2}}', " 3", None),
        ("a.toml", 'size = """\nlarge\n"""\n', " 3", None),
        ("a.yaml", "size:\n  - 1\n", " 3", None),
        ("a.toml", "size = [\n  1,\n]\n", " 3", None),
        ("a.ini", "[a]\nsize = 1\n  2\n", " 3", None),
        ("a.js", "f({ resize: 1 });\n", " 3", None),
    ],
)
def test_an_entry_follows_its_like_and_splits_no_value(path, text, written, expected):
    assert added(path, text, written) == expected


def test_an_entry_goes_into_the_definition_that_lacks_it():
    text = "def a():\n    return {'size': 1}\n\n\ndef b():\n    return {'size': 2}\n"
    assert added("a.py", text, " 3", owner="a") == text.replace("1}", "1, 'lot': 3}")


def test_a_keyword_ends_the_only_call():
    assert gap_for_an_argument(Document("a.py", "Yarn('é', f(1),)\n"), "Yarn", "lot").filled("g(2))") == (
        "Yarn('é', f(1), lot=g(2),)\n"
    )
    assert gap_for_an_argument(Document("a.py", "Yarn(1)\nYarn(2)\n"), "Yarn", "lot") is None
