import pytest

from evals.catalog import FOLDER, Patch, load_tasks
from evals.checks import flaw

pytestmark = pytest.mark.usefixtures("tools")

SMALL = {name: task for name, task in load_tasks(FOLDER / "dev").items() if task.project.size == "small"}


@pytest.mark.parametrize("name", SMALL)
def test_the_check_fails_on_the_untouched_project_and_passes_on_the_solution(name):
    assert flaw(SMALL[name]) == ""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"check": "pass", "command": ""}, "passes on the untouched project"),
        ({"solution": (Patch(file="notes.txt", new="nothing\n"),)}, "the reference solution fails"),
    ],
)
def test_a_flawed_task_is_found_out(change, message):
    assert message in flaw(SMALL["shop-symptom"].model_copy(update=change))
