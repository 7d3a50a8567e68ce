from itertools import product

import pytest

from coding_agent.frontends.bench.scores import Measurement, TaskScore, better_protocol


@pytest.mark.parametrize(
    ("guided", "native", "default", "winner"),
    [
        (3, 0, "native", "guided"),
        (1, 2, "guided", "native"),
        (4, 3, "guided", "native"),
        (2, 2, "guided", "guided"),
        (2, 2, "native", "native"),
        (0, 0, "guided", None),
    ],
)
def test_the_better_protocol_of_four_tasks(guided, native, default, winner):
    assert better_protocol(guided, native, 4, default) == winner


@pytest.mark.parametrize("default", ["guided", "native"])
def test_a_choice_that_is_settled_early_is_the_one_that_all_attempts_would_give(default):
    order = sorted(["guided", "native"] * 4, key=lambda name: name != default)
    for passes in product([False, True], repeat=8):
        scores = [
            TaskScore("", protocol, passed, 1, "answered") for protocol, passed in zip(order, passes, strict=True)
        ]
        [final] = Measurement("m", scores=scores).possible_winners(4, default)
        for done in range(8):
            early = Measurement("m", scores=scores[:done]).possible_winners(4, default)
            assert len(early) == 2 or early == {final}
