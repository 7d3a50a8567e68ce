import pytest

from coding_agent.core.errors import AgentError
from coding_agent.frontends.bench.folder import task_folder
from coding_agent.frontends.bench.measuring import ROUND, verify_checks
from coding_agent.frontends.bench.runner import failure
from coding_agent.frontends.bench.tasks import Substitution
from tests.frontends.bench.solver import TASKS


def test_the_tasks_fill_whole_rounds():
    assert len(TASKS) % ROUND == 0


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
async def test_a_task_fails_untouched_and_passes_on_its_solution(task, sandboxed):
    with task_folder(task) as folder:
        assert await failure(folder, folder.snapshot(), " ".join(task.prompts))
    await verify_checks(task)


async def test_what_a_model_wrote_cannot_write_or_read_at_home_during_the_check(home, sandboxed):
    (home / "diary.txt").write_text("private")
    reach = f"import os\nprint(os.path.exists('{home}/diary.txt'))\nopen('{home}/planted', 'w')\n"
    with task_folder(TASKS[0]) as folder:
        folder.apply([Substitution(file="prices.py", new=reach)])
        check = await folder.run_check()
    assert check.exit_code and "False" in check.output and not (home / "planted").exists()


async def test_without_a_sandbox_nothing_is_run(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(AgentError, match="need the sandbox"):
        await verify_checks(TASKS[0])
