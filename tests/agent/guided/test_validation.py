"""What is sent back to the model before the user sees a patch."""

import pytest

from tests.support.guided import files_in, guide, put, small_model
from tests.support.provider import text_of

RUNS = {"sandbox": "on", "check": None}
GREET = 'import sys\n\nif __name__ == "__main__":\n    if len(sys.argv) != 2:\n        sys.exit("usage: NAME")\n'
PLAIN = f"{GREET}    print(sys.argv[1])\n"
LOUD = PLAIN.replace("!= 2", "< 2").replace("argv[1])", 'argv[1].upper() if "--loud" in sys.argv else sys.argv[1])')
PRICE = "def price(amount):\n    return amount\n\n\ndef label(amount):\n    return str(price(amount))\n"
PRICE_TEST = "import shop\n\n\ndef test_label():\n    one = shop.price(1)\n    assert one == 1\n"


@pytest.mark.parametrize(
    ("draft", "said"),
    [(LOUD.replace("< 2", "!= 2"), "must work, but it prints: usage"), (LOUD.replace(".upper()", ".strip()"), None)],
    ids=["turned down", "accepted"],
)
async def test_a_new_flag_is_tried(tmp_path, draft, said):
    put(tmp_path, {"main.py": PLAIN})
    model = small_model("feature: a --loud flag", drafts=[draft, LOUD], arguments=" bo --loud")
    await guide(tmp_path, "add a --loud flag", model, **RUNS)
    assert files_in(tmp_path)["main.py"] == (LOUD if said else draft)
    assert not said or said in text_of(model.requests[-1])


async def test_a_command_that_the_user_spells_out_must_show_the_feature(tmp_path):
    lenient = PLAIN.replace("!= 2", "< 2")
    put(tmp_path, {"main.py": lenient})
    model = small_model("feature: --loud", drafts=[LOUD.replace(".upper()", ".strip()"), LOUD])
    await guide(tmp_path, "`python3 main.py bo --loud` should shout", model, **RUNS)
    assert files_in(tmp_path)["main.py"] == LOUD
    assert "prints the same as before" in text_of(model.requests[-1])


async def test_a_new_module_gets_no_example_and_the_program_keeps_its_own(tmp_path):
    library = "def shout(text):\n    return text.upper()\n"
    program = 'from loud import shout\n\nprint(shout("a"))\n'
    model = small_model("create: loud.py and main.py", drafts=[f'{library}\n\nprint(shout("x"))', program])
    await guide(tmp_path, "make loud.py with shout(text), and main.py that uses it", model)
    assert files_in(tmp_path) == {"loud.py": library, "main.py": program}


async def test_a_signature_that_nobody_asked_to_change_is_put_back(tmp_path):
    put(tmp_path, {"shop.py": PRICE, "test_shop.py": PRICE_TEST})
    rounded = PRICE.replace("return amount", "return round(amount)")
    overdone = rounded.replace("def price(amount)", "def price(amount, digits)").replace("e(amount))", "e(amount, 0))")
    model = small_model("change: round amounts", names="shop.py", drafts=[overdone, rounded])
    await guide(tmp_path, "round the amounts", model)
    assert files_in(tmp_path) == {"shop.py": rounded, "test_shop.py": PRICE_TEST}


async def test_an_assertion_is_not_bent_to_fit(tmp_path):
    project = {"shop.py": PRICE.partition("\n\n")[0] + "\n", "test_shop.py": PRICE_TEST}
    put(tmp_path, project)
    taxed = "def price(amount, tax):\n    return amount + tax"
    bent = PRICE_TEST.replace("price(1)", "price(1, 1)").replace("== 1", "== 2")
    report = await guide(
        tmp_path, "price needs a tax", small_model("change: tax", names="shop.py", drafts=[taxed, bent])
    )
    assert files_in(tmp_path) == project and "`assert one == 1` must stay" in report.answer


@pytest.mark.parametrize("rebuilt", [False, True])
async def test_a_migration_creates_no_table_that_exists(tmp_path, rebuilt):
    put(tmp_path, {"migrations/1_a.sql": "CREATE TABLE cats (id INT);\n"})
    first = "DROP TABLE cats;\n" * rebuilt + "CREATE TABLE IF NOT EXISTS cats (id INT, age INT);\n"
    altered = "ALTER TABLE cats ADD age INT;\n"
    model = small_model("create: a new migration", names="migrations/2_b.sql", drafts=[first, altered])
    await guide(tmp_path, "a new migration for an age", model)
    assert files_in(tmp_path)["migrations/2_b.sql"] == (first if rebuilt else altered)


async def test_a_program_that_ran_before_must_still_run(tmp_path):
    project = {"main.py": 'import sys\n\nprint(sys.argv[1:] or "all")\n'}
    put(tmp_path, project)
    draft = 'import sys\n\nif not sys.argv[1:]:\n    sys.exit("Give a year.")\nprint("year", sys.argv[1])'
    model = small_model("change: a year", drafts=[draft])
    report = await guide(tmp_path, "take a year, as in `python3 main.py 1999`", model, **RUNS)
    assert files_in(tmp_path) == project and "Give a year." in report.answer


async def test_a_flag_is_a_parameter_that_leaves_the_default_alone(tmp_path):
    program = "import sys\n\nfrom text import shown\n\nprint(shown(sys.argv[1]))\n"
    put(tmp_path, {"main.py": program, "text.py": "def shown(word):\n    return word\n"})
    wired = program.replace("[1])", '[1], "--loud" in sys.argv)')
    always = "def shown(word, loud=False):\n    return word.upper()\n"
    switched = "def shown(word, loud=False):\n    return word.upper() if loud else word\n"
    model = small_model("feature: --loud", names="text.py", drafts=[always, wired, switched], arguments=" bo --loud")
    await guide(tmp_path, "add a --loud flag. With --loud it shouts", model, **RUNS)
    assert any(request.prefill.endswith("def shown(word, loud=False):\n    if loud") for request in model.requests)
    assert files_in(tmp_path) == {"main.py": wired, "text.py": switched}


async def test_an_example_may_name_a_file_that_is_not_there(tmp_path):
    draft = "import sys\n\nprint(len(open(sys.argv[1]).readlines()))\n"
    model = small_model("create: lines.py", drafts=[draft])
    report = await guide(tmp_path, "write a script, so that `python3 lines.py some.log` counts lines", model, **RUNS)
    assert files_in(tmp_path) == {"lines.py": draft} and "Still open" not in report.answer


SUMS = """\
import sys


def main():
    print(sum(map(int, sys.argv[1:])) // len(sys.argv[1:]))


if __name__ == "__main__":
    main()
"""
USAGE = "Run it:\n\n    python main.py <numbers>\n    python main.py 2 4\n"


async def test_a_command_in_the_readme_must_not_start_to_raise(tmp_path):
    put(tmp_path, {"main.py": SUMS, "README.md": USAGE})
    model = small_model(
        "change: ignore errors", names="main.py", drafts=[SUMS.replace("map(int,", "map(int, 'x' and ['x'] +")]
    )
    report = await guide(tmp_path, "ignore errors in the input", model, **RUNS)
    assert files_in(tmp_path)["main.py"] == SUMS and "`python3 main.py 2 4` fails" in report.answer


async def test_a_refactor_must_print_what_the_readmes_command_did(tmp_path):
    put(tmp_path, {"main.py": SUMS, "README.md": USAGE})
    right = SUMS.replace("len(sys.argv[1:])", "(len(sys.argv) - 1)")
    model = small_model("refactor: tidy main", names="main.py", drafts=[right.replace("- 1", "- 0"), right])
    await guide(tmp_path, "tidy main", model, **RUNS)
    assert files_in(tmp_path)["main.py"] == right and "must still print: 3" in text_of(model.requests[-1])


async def test_a_crash_is_not_caught_and_the_last_attempt_starts_over(tmp_path):
    put(tmp_path, {"main.py": SUMS, "README.md": USAGE})
    right = SUMS.replace("//", "/")
    wrong = right.replace("len(", "sys.count(")
    hidden = wrong.replace("    print", "    try:\n        print").replace(
        "]))\n", "]))\n    except Exception:\n        pass\n"
    )
    model = small_model("change: keep the fraction", names="main.py", drafts=[wrong, hidden, right])
    await guide(tmp_path, "keep the fraction", model, **RUNS)
    assert files_in(tmp_path)["main.py"] == right and "sys.count" not in text_of(model.requests[-1])


async def test_an_options_parameter_is_made_optional(tmp_path):
    library = "def mean(numbers):\n    return 1\n\n\ndef show(number):\n    print(number)\n"
    program = 'import sys\n\nfrom maths import mean, show\n\nif __name__ == "__main__":\n    show(mean([]))\n'
    wired = program + '    if "--top" in sys.argv:\n        show(mean([], 2))\n'
    put(tmp_path, {"maths.py": library, "main.py": program})
    optional = library.replace("(numbers):\n    return 1", "(numbers, top=1):\n    return top")
    model = small_model(
        "feature: --top", names="maths.py", drafts=[optional.replace("=1", ""), wired, optional], arguments=" --top 2"
    )
    await guide(tmp_path, "add --top N", model, **RUNS)
    assert files_in(tmp_path) == {"maths.py": optional, "main.py": wired}


@pytest.mark.parametrize(
    ("task", "parser_name"), [("add --all to list", 'add_parser("list")'), ("add --all", "parser")]
)
async def test_a_flag_opens_on_the_subcommand_that_is_named(tmp_path, task, parser_name):
    parser = (
        'def main(argv=None):\n    sub.add_parser("add")\n    sub.add_parser("list")\n    parser.parse_args(argv)\n'
    )
    put(tmp_path, {"main.py": parser})
    model = small_model("feature: --all", do="add", drafts=[parser])
    await guide(tmp_path, task, model)
    assert any(request.prefill.endswith(f'{parser_name}.add_argument("--all",') for request in model.requests)


async def test_a_test_that_calls_nothing_is_left_out(tmp_path):
    put(tmp_path, {"maths.py": "def half(number):\n    return number / 2\n"})
    model = small_model("test: a test", drafts=["def test_half():\n    assert 4 / 2 == 2"])
    report = await guide(tmp_path, "write a test for half()", model)
    assert list(files_in(tmp_path)) == ["maths.py"] and "must call the project's code" in report.answer


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (("3.12", "3"), "It must have 3.12."),
        (("main.py", "app.py"), "not use app.py"),
        (("COPY .", "COPY requirements.txt"), "not use requirements.txt"),
    ],
)
async def test_a_dockerfile_has_the_numbers_asked_for_and_no_invented_file(tmp_path, fault, said):
    put(tmp_path, {"main.py": SUMS, "README.md": USAGE})
    right = 'FROM python:3.12\nCOPY . .\nENTRYPOINT ["python", "main.py"]\n'
    model = small_model("create: a Dockerfile", drafts=[right.replace(*fault), right])
    await guide(tmp_path, "add a Dockerfile on python 3.12", model)
    assert files_in(tmp_path)["Dockerfile"] == right
    assert said in text_of(model.requests[-1]) and "`python3 main.py 2 4`" in text_of(model.requests[-1])


async def test_a_first_test_brings_the_programs_library_into_the_plan(tmp_path):
    program = "import sys\n\nfrom text import shown\n\nprint(shown(sys.argv[1]))\n"
    put(tmp_path, {"main.py": program, "text.py": "def shown(word):\n    return word\n"})
    model = small_model("feature: --reversed", "test: a test", names="main.py", drafts=["pass"])
    await guide(tmp_path, "add a --reversed flag, with a test", model)
    openings = "".join(request.prefill for request in model.requests)
    assert "def shown(word, reversed_flag=False):" in openings
    assert 'if reversed_flag:\n    sys.argv.remove("--reversed")' in openings


@pytest.mark.parametrize(("second", "is_open"), [("tidy the module", True), ("keep the names", False)])
async def test_only_a_refactors_new_function_must_be_called(tmp_path, second, is_open):
    put(tmp_path, {"robot.py": "STEP = 1\n"})
    model = small_model("feature: advance", f"refactor: {second}", drafts=["def advance(x):\n    return x + STEP"])
    report = await guide(tmp_path, f"I need advance. Also {second}.", model)
    assert "def advance" in files_in(tmp_path)["robot.py"] and ("Nothing calls" in report.answer) == is_open


@pytest.mark.parametrize(("task", "is_kept"), [("create tidy.py that clears tmp/", True), ("a tidy.py helper", False)])
async def test_a_new_file_keeps_its_entry_point_unless_it_is_a_library(tmp_path, task, is_kept):
    put(tmp_path, {"shop.py": PRICE})
    draft = 'def tidy():\n    pass\n\n\nif __name__ == "__main__":\n    tidy()\n'
    await guide(tmp_path, task, small_model("create: tidy.py", drafts=[draft]))
    assert (files_in(tmp_path)["tidy.py"] == draft) == is_kept


@pytest.mark.parametrize(
    ("name", "sql"),
    [("2_b.sql", "CREATE TABLE public.dogs (id INT);\n"), ("2_b.down.sql", "CREATE TABLE public.cats (id INT);\n")],
)
async def test_another_table_or_a_way_back_is_no_second_creation(tmp_path, name, sql):
    put(tmp_path, {"migrations/1_a.sql": "CREATE TABLE public.cats (id INT);\n"})
    model = small_model("create: a new migration", names=f"migrations/{name}", drafts=[sql])
    await guide(tmp_path, "a new migration", model)
    assert files_in(tmp_path)[f"migrations/{name}"] == sql


COMMANDS = (
    'import sys\n\nif sys.argv[1:] == ["list"]:\n    print("a")\nelif sys.argv[1:]:\n    sys.exit("No such thing.")\n'
)
DICE = "import random\n\nroll = random.random()\nprint(roll)\n"


@pytest.mark.parametrize(
    ("task", "part", "old", "new"),
    [
        (
            "take the token from the environment",
            "change: token",
            "import os\n\nTOKEN = os.name\nprint(TOKEN)\n",
            'import os\n\nTOKEN = os.environ["TOKEN"]\nprint(TOKEN)\n',
        ),
        ("list is to be called ls", "change: ls", COMMANDS, COMMANDS.replace("list", "ls")),
        ("tidy main.py", "refactor: tidy", DICE, DICE.replace("print(roll)", 'print(f"{roll}")')),
    ],
    ids=["a variable", "a renamed command", "chance"],
)
async def test_a_start_that_rightly_differs_is_no_problem(tmp_path, task, part, old, new):
    put(tmp_path, {"main.py": old, "README.md": "    python main.py list\n"})
    report = await guide(tmp_path, task, small_model(part, names="main.py", drafts=[new]), **RUNS)
    assert files_in(tmp_path)["main.py"] == new and "Still open" not in report.answer


@pytest.mark.parametrize(("readme", "sandbox"), [("Never run `python main.py 2 4`.", "on"), (USAGE, "network")])
async def test_a_readmes_command_is_not_tried_against_a_warning_or_with_a_network(tmp_path, readme, sandbox):
    put(tmp_path, {"main.py": SUMS, "README.md": readme})
    wrong = SUMS.replace("len(sys.argv[1:])", "len(sys.argv)")
    model = small_model("refactor: tidy main", names="main.py", drafts=[wrong])
    report = await guide(tmp_path, "tidy main", model, **RUNS | {"sandbox": sandbox})
    assert files_in(tmp_path)["main.py"] == wrong and "2 4" not in report.answer


async def test_a_flag_that_takes_a_value_is_not_opened_as_a_switch(tmp_path):
    put(tmp_path, {"main.py": PLAIN})
    model = small_model("feature: --limit", drafts=[PLAIN])
    await guide(tmp_path, "add a --limit flag that takes the number of rows", model)
    assert not any("sys.argv.remove" in request.prefill for request in model.requests)
