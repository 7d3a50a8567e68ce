"""A fix or a change in one place: find it, and try until a draft stands."""

from coding_agent.agent.checks.failures import report_on
from coding_agent.agent.guided import wording
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job, Settled
from coding_agent.agent.guided.locating import rank, set_scene
from coding_agent.agent.guided.premises import check_premises
from coding_agent.agent.guided.scenes import Scene
from coding_agent.agent.guided.targets import choose_targets
from coding_agent.agent.guided.tries import Tries
from coding_agent.code.index.words import Query
from coding_agent.core.moves import Moves, wait

_MOST_FAULTS = 3


def edit(job: Job) -> Moves[Outcome]:
    yield from check_premises(job)
    outcomes = [(yield from _edit_one_place(job))]
    # Tests may fail for several reasons. Each success has mended at least one.
    while outcomes[-1].status == "done" and job.is_about_the_check and job.failures and len(outcomes) < _MOST_FAULTS:
        outcomes.append((yield from _edit_one_place(job)))
    places = tuple(place for outcome in outcomes for place in outcome.places)
    return Outcome(outcomes[-1].status, " ".join(outcome.text for outcome in outcomes), places)


def _edit_one_place(job: Job) -> Moves[Outcome]:
    goal = yield from _failures_to_mend(job)
    failure = report_on(job.checks.latest.output, goal) if goal and job.checks.latest else ""
    ranked = yield from wait(rank(job, failure))
    scene = yield from wait(set_scene(job, ranked, failure))
    if wording.is_conditional(job.item.text) and not failure:
        yield from _stop_if_already_so(job, scene)
    targets = yield from choose_targets(job, scene, ranked)
    if not targets:
        return Outcome("failed", "I could not find the code that this is about. Name a file or a function.")
    return (yield from Tries(job, scene, targets, goal).run(sure=targets[:1] == ranked[:1]))


def _failures_to_mend(job: Job) -> Moves[frozenset[str]]:
    """The failures that the item is about: all if it says so, else those whose names share its words."""
    if job.item.kind != "bug" and not job.checks.must_pass:
        return frozenset()
    yield from job.check_first()
    passes = job.checks.latest is not None and not job.failures
    if passes and job.is_about_the_check and not job.item.notes and wording.says_only_that_tests_fail(job.item.text):
        raise Settled(Outcome("unchanged", "The tests pass as they are, so I changed nothing."))
    if job.is_about_the_check or job.checks.must_pass:
        return job.failures
    terms = set(Query.parse(job.task).terms)
    return frozenset(name for name in job.failures if terms & set(Query.parse(name.rpartition("::")[2]).terms))


def _stop_if_already_so(job: Job, scene: Scene) -> Moves[None]:
    question = scene.ask(f"Task: {job.task}\nLook at the code. Does it already take care of this?")
    if (yield from job.model.choose(question, "already", ["no", "yes"])) == "yes":
        where = yield from job.model.say(f"{question} Yes. Say where, in one sentence.", max_tokens=80)
        raise Settled(Outcome("unchanged", f"No change is needed. {where}"))
