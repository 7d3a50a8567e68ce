import pytest

from coding_agent.code.edit.document import Document
from coding_agent.code.numbers import named_numbers, with_numbers


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("a.py", "LIMIT: int = 1_000  # At most 5.\n# OLD = 3\n", {"LIMIT": "1_000"}),
        ("a.py", 'FEES = {"bus": 2.50, "car": -1}\n', {"FEES.bus": "2.50", "FEES.car": "-1"}),
        ("a.py", "def page(rows, size=20):\n    return rows[:size]\n", {"page.size": "20"}),
        ("a.py", 'def show(n):\n    return f"{n:5.1f} {n:9}"\n', {}),
        ("a.py", 'HELP = "try size=20, or more"\n', {}),
        ("a.py", "if size == 20:\n    total = 2 * size\n", {}),
        ("a.js", "const fee = byCard ? FEE : 0;\n", {}),
        ("a.js", 'const BOATS = [\n  { name: "skiff", seats: 2 },\n];\n', {"BOATS.skiff.seats": "2"}),
        ("a.json", '[\n  {\n    "name": "skiff",\n    "seats": 2\n  }\n]\n', {"skiff.seats": "2"}),
        ("a.ini", "[mail]\nhost = a\nport = 25\nopens = 08:30\nsince = 2024-01-02\n", {"mail.port": "25"}),
        ("a.yaml", "mail:\n  retry:\n    times: 3\n", {"mail.retry.times": "3"}),
        ("a.css", ".dot {\n  width: 12px;\n  margin: 0 4px;\n}\n", {".dot.width": "12"}),
        (
            "a.csv",
            'name,price,left\n"Tea, green",2.50,\nRum,9,3\n',
            {"Tea,.green.price": "2.50", "Rum.price": "9", "Rum.left": "3"},
        ),
        ("a.tsv", "name\tprice\nTea, green\t2\n", {"Tea,.green.price": "2"}),
        ("a.csv", "", {}),
        ("a.csv", "name,password,zip,quota\nbob,hunter2,02134,5\n", {"bob.02134.quota": "5"}),
        ("a.py", 'DB = {"password": "hunter2", "port": 5432}\n', {"DB.port": "5432"}),
        ("a.yaml", "plans:\n  - name: old\n    cost: 20\n", {"plans.old.cost": "20"}),
        ("a.yaml", "mode: 0644\nlimit: 1,000\nprice: 2,50\nmask: 0xff\n", {}),
        ("a.js", 'const o = {re: /"' + "\\d" * 60 + "/, max: 3};\n", {"o.max": "3"}),
    ],
)
def test_a_number_is_named_by_its_key_and_what_holds_it(path, text, found):
    assert {number.name: number.text for number in named_numbers(Document(path, text))} == found


def test_several_numbers_on_a_line_change_and_nothing_else_does():
    file = Document("a.py", 'FEES = {"bus": 2, "car": 2, "van": 2}  # In 2 towns.\n')
    bus, _, van = named_numbers(file)
    changed = with_numbers(file, [(bus, "100"), (van, "3")])
    assert changed.text == 'FEES = {"bus": 100, "car": 2, "van": 3}  # In 2 towns.\n'
