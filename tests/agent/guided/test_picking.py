import pytest

from coding_agent.agent.guided.picking import named_in
from coding_agent.code.outline import outline
from tests.support.guided import code, guide, put, small_model

CODE = (
    "RATES = {}\n\n\nclass Till:\n    def add(self, n):\n        return n\n\n    def total(self):\n        return 0\n"
)


@pytest.mark.parametrize(
    ("sentence", "names"),
    [
        ("To add a rate, edit the `RATES` constant.", ["RATES"]),
        ("The `Till` class has the bug, in its `total()` method.", ["Till.total"]),
        ("`Till.add(n)` is wrong, and so is `total`.", ["Till.add", "Till.total"]),
        ("The total method.", ["Till.total"]),
        ("The class `Till`.", ["Till"]),
        ("I cannot tell.", []),
    ],
)
def test_a_sentence_is_read_for_the_units_that_it_names(sentence, names):
    assert [unit.name for unit in named_in(sentence, outline("till.py", CODE))] == names


async def test_the_unit_that_the_model_names_is_edited(tmp_path):
    put(tmp_path, {"till.py": CODE})
    model = small_model(code("def total(self):\n    return 1"), unit="total")
    await guide(tmp_path, "the till shows 0 instead of 1", model)
    assert (tmp_path / "till.py").read_text() == CODE.replace("return 0", "return 1")
    assert not any(request.format for request in model.requests)


async def test_a_sentence_that_names_nothing_is_followed_by_a_list(tmp_path):
    put(tmp_path, {"till.py": CODE})
    await guide(tmp_path, "the till is wrong", small_model(code("def total(self):\n    return 1"), name="total"))
    assert (tmp_path / "till.py").read_text() == CODE.replace("return 0", "return 1")


async def test_a_new_method_goes_to_a_class_that_lacks_it(tmp_path):
    cache = "class Cache:\n    def clear(self):\n        self.queue = []\n"
    put(
        tmp_path,
        {"cache.py": cache, "jobs.py": "class JobQueue:\n    def put(self, job):\n        self.jobs = [job]\n"},
    )
    await guide(
        tmp_path, "I need a clear() method on the queue", small_model(code("def clear(self):\n    self.jobs = []"))
    )
    assert "def clear" in (tmp_path / "jobs.py").read_text() and (tmp_path / "cache.py").read_text() == cache


async def test_a_guess_that_comes_back_unchanged_leads_on_to_the_next_function(tmp_path):
    def mends_only_total(request):
        return "        return 1" if "def total" in request.prefill else "        return n"

    put(tmp_path, {"till.py": CODE})
    await guide(tmp_path, "the sum is wrong", small_model(mends_only_total, unit="add"))
    assert (tmp_path / "till.py").read_text() == CODE.replace("return 0", "return 1")
