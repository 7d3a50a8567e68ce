import sys

import pytest

from tests.support.guided import code, guide, put, small_model
from tests.support.provider import text_of

SUMS = "def double(n):\n    return n * 2\n\n\ndef half(n):\n    return n / 2\n"
TESTS = "from sums import double\n\n\ndef test_double():\n    assert double(2) == 4\n"
CHECK = f"{sys.executable} -B -m pytest -q -p no:cacheprovider"


async def test_a_test_joins_its_modules_tests_and_imports_its_subject(tmp_path):
    put(tmp_path, {"sums.py": SUMS, "tests/test_sums.py": TESTS, "tests/test_other.py": "def test_half(): ...\n"})
    model = small_model("():\n    assert half(4) == 2\n\nprint('done')")
    report = await guide(tmp_path, "write a test for half()", model)
    expected = TESTS.replace("import double", "import double, half") + "\n\ndef test_half():\n    assert half(4) == 2\n"
    assert (tmp_path / "tests/test_sums.py").read_text() == expected
    assert report.answer == "Added `test_half` to tests/test_sums.py."
    assert "n / 2" in text_of(model.requests[-1]) and "double(2) == 4" in text_of(model.requests[-1])


async def test_text_at_the_margin_does_not_end_a_test(tmp_path):
    put(tmp_path, {"sums.py": SUMS, "test_sums.py": TESTS})
    body = '():\n    text = """\nab\n"""\n# Four.\n    assert half(len(text)) == 2\n'
    await guide(tmp_path, "write a test for half()", small_model(f"{body}\n# Run it.\ntest_half()"))
    assert (tmp_path / "test_sums.py").read_text().endswith(f"def test_half{body}")


async def test_a_test_for_it_is_about_the_last_edit(tmp_path):
    put(tmp_path, {"sums.py": SUMS, "test_sums.py": TESTS})
    first = await guide(tmp_path, "add a triple(n) function to sums.py", small_model("(n):\n    return n * 3"))
    await guide(
        tmp_path, "now write a test for it", small_model("():\n    assert triple(1) == 3"), resume=first.session
    )
    assert (tmp_path / "test_sums.py").read_text().endswith("def test_triple():\n    assert triple(1) == 3\n")


async def test_a_test_that_asserts_nothing_or_fails_is_written_again(tmp_path):
    put(tmp_path, {"sums.py": SUMS, "test_sums.py": TESTS})
    model = small_model("0():\n    double(0)", "0():\n    assert double(0) == 1", "0():\n    assert double(0) == 0")
    report = await guide(tmp_path, "add another test for double", model, check=CHECK)
    assert (tmp_path / "test_sums.py").read_text() == f"{TESTS}\n\ndef test_double_0():\n    assert double(0) == 0\n"
    assert report.check.outcome == "passed"


async def test_a_test_of_a_unittest_class_stays_in_it(tmp_path):
    tests = "from sums import *\n\n\nclass Sums(TestCase):\n    def test_double(self):\n        self.assertTrue(1)\n"
    put(tmp_path, {"sums.py": SUMS, "test_sums.py": tests})
    await guide(tmp_path, "add a test for half", small_model(code("def test_half(self):\n    self.assertTrue(2)")))
    assert (tmp_path / "test_sums.py").read_text() == f"{tests}\n    def test_half(self):\n        self.assertTrue(2)\n"


@pytest.mark.parametrize(
    "reply",
    ["halves', () => {\n    expect(half(4)).toBe(2);", code("it('halves', () => {\n  expect(half(4)).toBe(2);\n});")],
)
async def test_a_typescript_test_stays_in_its_group(tmp_path, reply):
    tests = (
        "import { double } from './sums';\n\n"
        "describe('sums', () => {\n  it('doubles', () => {\n    expect(double(2)).toBe(4);\n  });\n});\n"
    )
    sums = "export function double(n) {\n  return n * 2;\n}\nexport function half(n) {\n  return n / 2;\n}\n"
    put(tmp_path, {"sums.ts": sums, "sums.test.ts": tests})
    await guide(tmp_path, "write a unit test for half", small_model(reply))
    added = "  });\n\n  it('halves', () => {\n    expect(half(4)).toBe(2);\n  });\n"
    assert (tmp_path / "sums.test.ts").read_text() == tests.replace("  });\n", added).replace("e }", "e, half }")


async def test_the_examples_fixture_is_shown(tmp_path):
    fixture = "@pytest.fixture\ndef number():\n    return 8431\n"
    put(tmp_path, {"sums.py": SUMS, "test_sums.py": TESTS.replace("()", "(number)"), "conftest.py": fixture})
    model = small_model("(number):\n    assert half(number)")
    await guide(tmp_path, "write a test for half", model)
    assert "8431" in text_of(model.requests[-1])


async def test_the_first_test_gets_a_file(tmp_path):
    put(tmp_path, {"sums.py": SUMS})
    model = small_model(code("def test_double():\n    assert double(2) == 4"), path="test_sums.py")
    await guide(tmp_path, "write a test for double", model)
    assert (tmp_path / "test_sums.py").read_text() == TESTS
