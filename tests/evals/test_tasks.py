import pytest

from coding_agent.frontends.bench.runner import failure
from coding_agent.frontends.bench.tasks import Substitution
from evals.catalog import load_tasks
from evals.checks import flaw
from evals.scratch import scratch_for

pytestmark = pytest.mark.usefixtures("tools")

SMALL = {name: task for name, task in load_tasks().items() if task.project.size == "small" and not task.held_out}
ONE_OF_EACH_KIND = set({(task.project.language, task.kind): name for name, task in SMALL.items()}.values())


@pytest.mark.parametrize(
    "name", [name if name in ONE_OF_EACH_KIND else pytest.param(name, marks=pytest.mark.slow) for name in SMALL]
)
def test_the_check_fails_on_the_untouched_project_and_passes_on_the_solution(name):
    if program := SMALL[name].project.missing_program:
        pytest.skip(f"{program} is not installed")
    assert flaw(SMALL[name]) == ""


async def test_a_task_with_no_solution_allows_only_its_free_files():
    task = SMALL["expenses-run-report"].model_copy(update={"solution": (), "command": "", "free": ("sum*.py",)})
    with scratch_for(task) as scratch:
        before = scratch.snapshot()
        scratch.apply([Substitution(file="sum.py", new="print(67.9)")])
        assert await failure(scratch, before, "It printed 67.9.") == ""
        scratch.apply([Substitution(file="expenses.csv", new="2024-05-01,food,1")])
        assert "changed expenses.csv" in await failure(scratch, before, "It printed 67.9.")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"check": "pass", "command": ""}, "passes on the untouched project"),
        ({"solution": (Substitution(file="notes.txt", new="nothing\n"),)}, "the reference solution fails"),
    ],
)
def test_a_flawed_task_is_found_out(change, message):
    assert message in flaw(SMALL["shop-symptom"].model_copy(update=change))


def test_a_task_and_its_project_may_each_have_a_file_to_themselves(tmp_path):
    (tmp_path / "a.toml").write_text('[tasks.greet]\nproject = "hello"\nkind = "change"\nprompts = ["say hi"]')
    (tmp_path / "b.toml").write_text('[projects.hello]\nlanguage = "ruby"')
    assert load_tasks(tmp_path)["greet"].project.language == "ruby"


def test_two_tasks_of_one_name_are_refused(tmp_path):
    task = '[projects.a]\nlanguage = "python"\n\n[tasks.twin]\nproject = "a"\nkind = "change"\nprompts = ["Go."]\n'
    for name in ("one.toml", "other.toml"):
        (tmp_path / name).write_text(task)
    with pytest.raises(ValueError, match="named twin"):
        load_tasks(tmp_path)
