import asyncio
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coding_agent.core.actions import Approval
from tests.support.agent import scripted_session
from tests.support.approver import ScriptedApprover
from tests.support.guided import code, guide, put, small_model
from tests.support.provider import text_of

STOCK = '''\
LIMIT = 5


class Stock:
    def __init__(self):
        self.counts = {}

    @property
    def size(self):
        """How many things there are."""
        return len(self.counts)


def double(n):
    return n + 2


def half(n):
    return n / 2
'''
FIXED = code("def double(n):\n    return n * 2")
CHECK = f"{sys.executable} -B -c 'from stock import *; assert double(5) == 10'"


async def test_only_the_target_changes_whatever_else_the_model_writes(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    model = small_model(code("def double(n):\n    return n * 2\n\ndef half(n):\n    return 0\n\nprint(double(2))"))
    report = await guide(tmp_path, "fix double(), it gives 7 for 5", model)
    assert (tmp_path / "stock.py").read_text() == STOCK.replace("n + 2", "n * 2")
    assert (report.stop_reason, report.answer) == ("answered", "Changed `double` in stock.py.")


async def test_a_fix_is_said_first_and_may_change_a_default(tmp_path):
    put(tmp_path, {"tags.py": "def tag(name, tags=[]):\n    return tags\n"})
    model = small_model("(name, tags=()):\n    return tags")
    await guide(tmp_path, "fix tag(), old tags come back", model)
    assert model.requests[-1].prefill.endswith("# Fixed: in words\ndef tag")
    assert (tmp_path / "tags.py").read_text() == "def tag(name, tags=()):\n    return tags\n"


async def test_a_dropped_decorator_and_docstring_are_put_back(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    await guide(
        tmp_path,
        "make Stock.size sum the counts",
        small_model(code("def size(self):\n    return sum(self.counts.values())")),
    )
    assert (tmp_path / "stock.py").read_text() == STOCK.replace("len(self.counts)", "sum(self.counts.values())")


async def test_unsound_tries_never_reach_the_disk(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    model = small_model(
        code("def double(n):\n    return (n"),
        code("def triple(n):\n    return 1"),
        code("def double(n):\n    return twice(n)"),
    )
    report = await guide(tmp_path, "fix double()", model)
    assert (report.stop_reason, report.files_changed) == ("stuck", ())
    assert "twice" in text_of(model.requests[-1])


async def test_a_fault_that_is_copied_back_is_narrowed_to_its_line(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    copy = code("def double(n):\n    return n + 2")
    await guide(tmp_path, "fix double()", small_model(copy, copy, code("return n * 2")))
    assert (tmp_path / "stock.py").read_text() == STOCK.replace("n + 2", "n * 2")


async def test_the_check_chooses_among_tries_and_the_wrong_one_is_taken_back(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    model = small_model(code("def half(n):\n    return n // 2"), FIXED, unit="half` or `double")
    report = await guide(tmp_path, "the tests fail, fix them", model, check=CHECK)
    assert (tmp_path / "stock.py").read_text() == STOCK.replace("n + 2", "n * 2")
    assert report.check.outcome == "passed"


async def test_a_retry_is_told_of_the_test_that_it_broke_and_not_of_an_older_failure(tmp_path):
    tests = "from stock import *\ndef test_old():\n    assert 111 == 0\ndef test_half():\n    assert half(444) == 222\n"
    put(tmp_path, {"stock.py": STOCK, "test_stock.py": tests})
    model = small_model("(n):\n    return n // 3", "(n):\n    return n // 2")
    with patch("coding_agent.agent.checks.find_test_command", return_value=f"{sys.executable} -B -m pytest -q"):
        await guide(tmp_path, "make half() round down", model, check=None, allow=(sys.executable,))
    assert "222" in text_of(model.requests[-1]) and "111" not in text_of(model.requests[-1])


async def test_when_no_fix_works_nothing_is_left_and_the_answer_says_so(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    model = small_model(code("def double(n):\n    return n + 3"), unit="double")
    report = await guide(tmp_path, "the tests fail, fix them", model, check=CHECK)
    assert (tmp_path / "stock.py").read_text() == STOCK
    assert report.stop_reason == "checks_failed" and "took them back" in report.answer


async def test_a_new_method_ends_its_class_and_gets_its_import(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    model = small_model(code("def dump(self):\n    return json.dumps(self.counts)"))
    await guide(tmp_path, "give Stock a dump() method", model)
    method = "counts)\n\n    def dump(self):\n        return json.dumps(self.counts)\n"
    assert (tmp_path / "stock.py").read_text() == "import json\n\n\n" + STOCK.replace("counts)\n", method)


async def test_a_typescript_method_goes_inside_the_braces_with_its_type_imported(tmp_path):
    bag = "export class Bag {\n  private items = [];\n\n  size() {\n    return 0;\n  }\n}\n"
    put(tmp_path, {"src/bag.ts": bag, "src/item.ts": "export interface Item {\n  id: number;\n}\n"})
    await guide(tmp_path, "add a put(item) method to Bag", small_model("(item: Item) {\n    this.items.push(item);"))
    method = "  }\n\n  put(item: Item) {\n    this.items.push(item);\n  }\n}"
    assert (tmp_path / "src/bag.ts").read_text() == 'import { Item } from "./item";\n\n' + bag.replace("  }\n}", method)


async def test_a_new_function_goes_where_the_task_says(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    await guide(tmp_path, "add a triple(n) function next to double", small_model("(n):\n    return n * 3"))
    added = "def triple(n):\n    return n * 3\n\n\ndef half"
    assert (tmp_path / "stock.py").read_text() == STOCK.replace("def half", added)


@pytest.mark.parametrize(
    ("head", "new_head"),
    [
        ("from typing import Any\n", "from typing import Any, List, Optional\n"),
        ('"""Sums."""\n', '"""Sums."""\n\nfrom typing import List, Optional\n'),
        ("from typing import Any  # Why.\n", "from typing import Any  # Why.\nfrom typing import List, Optional\n"),
    ],
)
async def test_new_imports_from_one_module_share_a_line(tmp_path, head, new_head):
    typed = "def total(xs: Optional[List[int]]):\n    return 0\n"
    put(tmp_path, {"sums.py": f"{head}\n\ndef total(xs):\n    return 0\n"})
    await guide(tmp_path, "change total() to have a typed parameter", small_model(code(typed)))
    assert (tmp_path / "sums.py").read_text() == f"{new_head}\n\n{typed}"


@pytest.mark.parametrize(
    ("exports", "now"), [("{ one }", "{ two, one }"), ("{\n  one: one\n}", "{\n  two: two,\n  one: one\n}")]
)
async def test_a_new_commonjs_function_is_exported(tmp_path, exports, now):
    one = "function one() {\n  return 1;\n}\n\n"
    put(tmp_path, {"a.js": f"{one}module.exports = {exports};\n"})
    await guide(tmp_path, "add a two() function to a.js", small_model("() {\n  return 2;"))
    assert (tmp_path / "a.js").read_text() == f"{one}function two() {{\n  return 2;\n}}\n\nmodule.exports = {now};\n"


async def test_what_exists_already_or_not_at_all_is_left_alone(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    for task, said in [("add a function half(n)", "already exists"), ("fix the bug in parse_row", "no `parse_row`")]:
        report = await guide(tmp_path, task, small_model(FIXED))
        assert said in report.answer and not report.files_changed


async def test_each_part_of_a_task_is_done(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    await guide(
        tmp_path, "raise the LIMIT to 9 and also fix the double() function", small_model(code("LIMIT = 9"), FIXED)
    )
    assert (tmp_path / "stock.py").read_text() == STOCK.replace("n + 2", "n * 2").replace("= 5", "= 9")


async def test_a_follow_up_finds_the_last_place_after_resuming_and_sees_no_old_code(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    first = await guide(tmp_path, "make half() round down", small_model(code("def half(n):\n    return n // 2")))
    model = small_model(code("def half(n):\n    return -(-n // 2)"))
    await guide(tmp_path, "sorry, make it round up", model, resume=first.session)
    assert "-(-n // 2)" in (tmp_path / "stock.py").read_text()
    assert "n / 2" not in text_of(model.requests[-1]) and "class Stock" not in text_of(model.requests[-1])


async def test_plan_mode_describes_the_change(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    report = await guide(tmp_path, "fix double()", small_model(FIXED), mode="plan")
    assert "+    return n * 2" in report.answer and (tmp_path / "stock.py").read_text() == STOCK


async def test_a_refusal_with_a_reason_is_tried_again_with_it(tmp_path):
    picky = ScriptedApprover(Approval("no", "use a shift"), "once")
    put(tmp_path, {"stock.py": STOCK})
    model = small_model(FIXED, code("def double(n):\n    return n << 1"))
    async with scripted_session(tmp_path, model, approver=picky, mode="ask", tool_calls="guided") as session:
        await session.run("fix double()")
    assert "use a shift" in text_of(model.requests[-1]) and "n << 1" in (tmp_path / "stock.py").read_text()


async def test_one_unit_of_a_large_file_is_shown_and_changed(tmp_path):
    text = "".join(f"def step_{n}(x):\n    return x + {n}\n\n\n" for n in range(2000))
    put(tmp_path, {"steps.py": text})
    model = small_model(code("def step_1234(x):\n    return x"))
    await guide(tmp_path, "make step_1234 return x", model)
    assert (tmp_path / "steps.py").read_text() == text.replace("x + 1234", "x")
    assert max(len(text_of(request)) for request in model.requests) < 3000


async def test_a_file_without_a_grammar_is_edited_by_its_lines(tmp_path):
    put(tmp_path, {"README.md": "# Tol\n\n```sh\nmake\n```\n", "stock.py": STOCK})
    await guide(tmp_path, "fix the typo in the README", small_model("# Tool\n\n```sh\nmake\n```"))
    assert (tmp_path / "README.md").read_text() == "# Tool\n\n```sh\nmake\n```\n"


@settings(max_examples=15)
@given(
    bom=st.sampled_from([b"", b"\xef\xbb\xbf"]),
    endings=st.lists(st.sampled_from([b"\n", b"\r\n"]), min_size=5, max_size=5),
    odd=st.sampled_from([b"caf\xe9", "café".encode(), b"x \t"]),
    last_newline=st.booleans(),
)
def test_every_byte_outside_the_edit_stays(bom, endings, odd, last_newline):
    lines = [b"// " + odd, b"function double(n) {", b"\t// " + odd, b"\treturn n + 2;", b"}"]
    content = bom + b"".join(line + ending for line, ending in zip(lines, endings, strict=True))
    content = content if last_newline else content.rstrip()
    with tempfile.TemporaryDirectory() as folder:
        put(Path(folder), {"a.js": content})
        asyncio.run(guide(Path(folder), "fix double()", small_model(code("function double(n) {\n  return n * 2;\n}"))))
        assert Path(folder, "a.js").read_bytes() == content.replace(b"+", b"*")


async def test_a_fault_that_every_rewrite_copies_is_hidden_from_the_model(tmp_path):
    def parrot(request):
        return "    return n + 2" if "n + 2" in text_of(request) + request.prefill else " n * 2"

    put(tmp_path, {"stock.py": "def double(n):\n    return n + 2\n"})
    report = await guide(tmp_path, "the tests fail, fix them", small_model(parrot), check=CHECK)
    assert (tmp_path / "stock.py").read_text() == "def double(n):\n    return n * 2\n"
    assert report.check.outcome == "passed"


async def test_the_reminder_of_the_task_stays_out_of_the_file(tmp_path):
    put(tmp_path, {"stock.py": STOCK})
    model = small_model("(n):\n    return n // 2")
    await guide(tmp_path, "make half() round down", model)
    assert "# make half() round down\ndef half" in model.requests[-1].prefill
    assert (tmp_path / "stock.py").read_text() == STOCK.replace("n / 2", "n // 2")
