import pytest

from coding_agent.agent.choice import protocol_reason
from coding_agent.frontends.bench.measuring import ModelBench, TimeLimits
from coding_agent.frontends.bench.scores import Measurement, TaskScore
from coding_agent.providers import connect
from coding_agent.storage.places import data_dir
from tests.frontends.bench.solver import TASKS, SolvingOllama
from tests.support.ollama import Model, call, fail, hang

SMALL = Model("small:3b", parameters=3 * 10**9)
HURRIED = TimeLimits(leisure=0)


class Foretold(ModelBench):
    """Each protocol passes its first few tasks, without a model."""

    async def _attempt(self, task, protocol):
        return TaskScore(task.name, protocol, TASKS.index(task) < self.passing[protocol], 1, "answered")


async def measure(server, project, limits=HURRIED, passing=None, **settings):
    kind = Foretold if passing else ModelBench
    bench = kind(server.settings(project, **settings), TASKS, Measurement("m"), lambda *_: None, limits)
    bench.passing = passing
    await bench.measure()
    return bench.result


async def auto(server, project):
    provider = await connect(server.settings(project))
    await provider.close()
    return protocol_reason("auto", provider.model)


async def test_the_choice_holds_for_those_weights_alone(tmp_path):
    with SolvingOllama(models=[Model()]) as server:
        result = await measure(server, tmp_path, TimeLimits(), {"guided": 7, "native": 2})
        assert (result.protocol, result.finished) == ("guided", True)
        assert await auto(server, tmp_path) == (
            "guided",
            "in `coding-agent bench` it passed 7 of 8 guided and 2 of 8 native",
        )
    with SolvingOllama(models=[Model(size=2**31)]) as server:
        assert (await auto(server, tmp_path))[0] == "native"


async def test_a_slow_model_stops_once_the_other_protocol_cannot_win(tmp_path):
    with SolvingOllama(models=[SMALL]) as server:
        result = await measure(server, tmp_path, passing={"guided": 3, "native": 0})
    assert (result.passes("guided"), result.passes("native"), result.protocol) == ((3, 4), (0, 2), "guided")


async def test_a_model_that_passes_nothing_keeps_the_guess(tmp_path):
    with SolvingOllama(models=[SMALL]) as server:
        assert (await measure(server, tmp_path, passing={"guided": 0, "native": 0})).protocol is None
        assert "under 7B" in (await auto(server, tmp_path))[1]


@pytest.mark.parametrize("window", [0, 4096, 32_768, 65_536])
async def test_the_gpu_window_is_found_by_loading(tmp_path, window):
    with SolvingOllama(gpu_window=window) as server:
        assert (await measure(server, tmp_path, passing={"guided": 0, "native": 4})).gpu_window == window


async def test_a_model_is_measured_with_the_users_sampling(tmp_path):
    with SolvingOllama() as server:
        await measure(server, tmp_path, passing={"guided": 0, "native": 4}, sampling={"*": {"top_k": 17}})
    assert {body["options"].get("top_k") for body in server.requests} == {17}


async def test_a_task_that_runs_out_of_time_fails_and_the_rest_go_on(tmp_path, sandboxed):
    with SolvingOllama(lambda body: "Explain each line" not in str(body) and hang()) as server:
        result = await measure(server, tmp_path, TimeLimits(task=0.1, leisure=0))
    assert [(score.passed, score.stop_reason) for score in result.scores] == [(False, "interrupted")] * 8
    assert not list(data_dir().glob("projects/*"))


async def test_the_limit_for_a_model_holds_whatever_the_server_does(tmp_path):
    with SolvingOllama(lambda _: hang()) as server:
        result = await measure(server, tmp_path, TimeLimits(model=0.5))
    assert "too slow" in result.error and not result.finished


@pytest.mark.parametrize(("attempts", "protocol"), [(4, None), (5, "guided")])
async def test_at_the_limit_the_passes_so_far_decide_if_both_were_attempted(tmp_path, monkeypatch, attempts, protocol):
    async def attempt(self, task, protocol):
        if len(self.result.scores) == attempts:
            raise TimeoutError
        return TaskScore(task.name, protocol, not self.result.scores, 1, "answered")

    monkeypatch.setattr(ModelBench, "_attempt", attempt)
    with SolvingOllama(models=[SMALL]) as server:
        result = await measure(server, tmp_path)
    assert (result.protocol, bool(result.error)) == (protocol, not protocol)


async def test_a_failing_server_is_not_held_against_the_model(tmp_path, sandboxed):
    def break_down(body):
        if TASKS[1].prompts[0] in str(body["messages"]):
            server.models.clear()
            return fail("the runner has gone", 400)
        return None

    with SolvingOllama(break_down) as server:
        result = await measure(server, tmp_path)
    assert (result.passes("native"), result.protocol) == ((1, 1), None) and result.error


async def test_the_users_folders_and_sandbox_setting_do_not_reach_the_tasks(tmp_path, sandboxed):
    replies = iter(
        [call("run_command", cmd=f"touch {tmp_path}/a"), call("write_file", path=f"{tmp_path}/b", content="")]
    )
    with SolvingOllama(lambda body: body.get("tools") and next(replies, None)) as server:
        await measure(server, tmp_path, sandbox="off", allow=("touch",), add_dirs=(tmp_path,))
    assert not next(replies, None) and not list(tmp_path.iterdir())
