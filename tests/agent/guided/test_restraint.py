"""Questions, exclusions, conditions and unclear requests."""

import subprocess

import pytest

from coding_agent.core.events import Notice
from tests.support.agent import scripted_session
from tests.support.approver import ScriptedApprover
from tests.support.guided import drafts_asked_of, files_in, guide, put, small_model
from tests.support.provider import text_of

LIMITS = {"limits.py": "LOGIN_LIMIT = 1\nSEARCH_LIMIT = 2\n", "main.py": "import limits\n\nprint(limits.LOGIN_LIMIT)\n"}
RAISED = "LOGIN_LIMIT = 5\nSEARCH_LIMIT = 5\n"


@pytest.mark.parametrize(("name", "fact"), [("LOGIN_LIMIT", "is used in main.py"), ("SEARCH_LIMIT", "not used")])
async def test_a_question_never_edits_and_is_shown_the_uses(tmp_path, name, fact):
    put(tmp_path, LIMITS)
    model = small_model("question", text="It depends.")
    report = await guide(tmp_path, f"can I delete {name}?", model)
    assert files_in(tmp_path) == LIMITS and report.answer == "It depends." and fact in text_of(model.requests[-1])


async def test_a_review_is_shown_the_uncommitted_changes(tmp_path):
    put(tmp_path, LIMITS)
    commit = "git init -q && git add . && git -c user.name=T -c user.email=t@example.com commit -qm Start"
    subprocess.run(commit, shell=True, cwd=tmp_path, check=True)
    put(tmp_path, {"limits.py": RAISED})
    model = small_model("review")
    await guide(tmp_path, "review my changes", model)
    assert "-SEARCH_LIMIT = 2\n+LOGIN_LIMIT = 5" in text_of(model.requests[-1])


@pytest.mark.parametrize("exclusion", ["except the search one", "don’t touch SEARCH_LIMIT"])
@pytest.mark.parametrize("draft", [RAISED, "LOGIN_LIMIT = 5"], ids=["changed", "dropped"])
async def test_an_excluded_definition_never_changes(tmp_path, exclusion, draft):
    put(tmp_path, LIMITS)
    model = small_model("change exclude", names="limits.py", drafts=[draft])
    await guide(tmp_path, f"set the limits to 5, {exclusion}", model)
    assert "SEARCH_LIMIT = 2\n" in files_in(tmp_path)["limits.py"]
    assert draft != RAISED or files_in(tmp_path)["limits.py"] == "LOGIN_LIMIT = 5\nSEARCH_LIMIT = 2\n"


@pytest.mark.parametrize("excluded", ["SEARCH_LIMIT", "main.py"])
async def test_the_user_is_told_what_is_taken_to_be_off_limits(tmp_path, excluded):
    put(tmp_path, LIMITS)
    model, events = small_model("change exclude", names="limits.py", drafts=[RAISED]), []
    await guide(tmp_path, f"set the limits to 5, don't touch {excluded}", model, events=events)
    assert Notice(f"Leaving {excluded} alone.") in events


async def test_an_excluded_line_of_a_settings_file_stays(tmp_path):
    put(tmp_path, {"app.yml": "login: 1\nupload: 2\n"})
    await guide(tmp_path, "double them, except upload", small_model("change exclude", drafts=["login: 2\nupload: 4"]))
    assert files_in(tmp_path) == {"app.yml": "login: 2\nupload: 2\n"}


@pytest.mark.parametrize("exclusion", ["leave old/limits.py alone", "not in old/"])
async def test_an_excluded_file_is_not_drafted(tmp_path, exclusion):
    put(tmp_path, {"old/limits.py": "LIMIT = 1\n", "caps.py": "CAP = 1\n"})
    model = small_model("change exclude", names="old/limits.py caps.py", drafts=["CAP = 5"])
    assert (await guide(tmp_path, f"raise the limit, {exclusion}", model)).files_changed == ("caps.py",)


async def test_a_file_is_not_excluded_for_sharing_a_word_with_the_exclusion(tmp_path):
    put(tmp_path, {"api.py": "def page(items, n):\n    return items[: n - 1]\n"})
    model = small_model("fix exclude", drafts=["def page(items, n):\n    return items[:n]"])
    report = await guide(tmp_path, "page() should return n items. don't change the public API", model)
    assert report.files_changed == ("api.py",)


async def test_excluded_tests_are_not_run(tmp_path):
    put(tmp_path, {"limits.py": "LIMIT = 1\n", "test_limits.py": "def test_it():\n    pass\n"})
    model = small_model("change exclude", drafts=["LIMIT = 2"])
    report = await guide(tmp_path, "double LIMIT. never run `pytest` here", model, sandbox="on", check=None)
    assert report.files_changed == ("limits.py",) and report.check is None


@pytest.mark.parametrize(
    ("task", "labels", "verdict", "changes"),
    [
        ("set them to 5 if the limits are low", "change precondition", "true", True),
        ("set them to 5 if the limits are low", "change precondition", "false", False),
        ("set them to 5 unless the limits are low", "change precondition", "true", False),
        ("set them to 5 unless the limits are low", "change precondition", "false", True),
        ("set them to 5 unless the limits are low", "change precondition", "unclear", False),
    ],
)
async def test_a_condition_is_checked_first(tmp_path, task, labels, verdict, changes):
    put(tmp_path, LIMITS)
    report = await guide(tmp_path, task, small_model(labels, names="limits.py", drafts=[RAISED], text=verdict))
    assert (files_in(tmp_path) != LIMITS, report.stop_reason) == (changes, "answered")


async def test_an_unclear_request_changes_nothing_where_nobody_can_be_asked(tmp_path):
    put(tmp_path, LIMITS)
    report = await guide(tmp_path, "make it better", small_model("unclear", drafts=[RAISED]))
    assert files_in(tmp_path) == LIMITS and report.stop_reason == "stuck"


async def test_the_answer_to_our_question_completes_an_unclear_request(tmp_path):
    put(tmp_path, {"limits.py": LIMITS["limits.py"]})
    model = small_model("unclear change", drafts=[RAISED])
    async with scripted_session(tmp_path, model, tool_calls="guided", approver=ScriptedApprover()) as session:
        assert (await session.run("raise them")).answer.endswith("?")
        await session.run("the limits to 5")
    assert "raise them\nthe limits to 5" in drafts_asked_of(model)[0] and files_in(tmp_path) == {"limits.py": RAISED}


async def test_ok_after_a_question_edits_nothing(tmp_path):
    put(tmp_path, LIMITS)
    first = await guide(tmp_path, "what is LOGIN_LIMIT?", small_model("question"))
    await guide(tmp_path, "ok", small_model("agree", names="limits.py", drafts=[RAISED]), resume=first.session)
    assert files_in(tmp_path) == LIMITS


async def test_a_function_whose_signature_is_to_stay_may_still_change(tmp_path):
    put(tmp_path, {"cart.py": "def total(prices):\n    return sum(prices)\n"})
    model = small_model("change exclude", drafts=["def total(prices):\n    return round(sum(prices))"])
    assert (await guide(tmp_path, "round it, but keep the signature of `total`", model)).files_changed == ("cart.py",)


async def test_a_condition_for_the_new_code_to_handle_is_not_checked_first(tmp_path):
    put(tmp_path, {"limits.py": LIMITS["limits.py"]})
    draft = f"{LIMITS['limits.py']}\n\ndef limit(user):\n    return 5 if user else LOGIN_LIMIT\n"
    model = small_model("change precondition", drafts=[draft], text="false", about="the running program")
    assert (await guide(tmp_path, "allow 5 if the user is known", model)).files_changed == ("limits.py",)


@pytest.mark.parametrize(("verdict", "changed"), [("false", ()), ("true", ("limits.py",))])
async def test_a_condition_is_checked_after_all_if_the_draft_only_changes_values(tmp_path, verdict, changed):
    put(tmp_path, {"limits.py": LIMITS["limits.py"]})
    model = small_model(
        "change precondition", drafts=[RAISED.replace("5", "5  # New.")], text=verdict, about="the running program"
    )
    assert (await guide(tmp_path, "make ours 5 only if they are lower", model)).files_changed == changed


async def test_a_condition_is_told_which_of_its_names_the_code_lacks(tmp_path):
    put(tmp_path, LIMITS)
    model = small_model("precondition change", drafts=[RAISED], text="false")
    report = await guide(tmp_path, "if limits.py has UPLOAD_LIMIT, double it", model)
    assert "`UPLOAD_LIMIT` does not occur in limits.py" in report.answer and files_in(tmp_path) == LIMITS


async def test_an_exception_that_quotes_a_line_protects_it(tmp_path):
    old = 'def run_jobs():\n    print("starting")\n\n\ndef end():\n    print("all jobs done")\n'
    put(tmp_path, {"run.py": old})
    model = small_model("change exclude", drafts=[old.replace("print(", "repr(")])
    await guide(tmp_path, 'use repr in place of print, except the "jobs done" line', model)
    assert files_in(tmp_path) == {"run.py": old.replace("print(", "repr(", 1)}


async def test_a_limit_that_is_labelled_as_an_order_still_holds(tmp_path):
    files = {"dev.ini": "[a]\nwait = 1\n", "live.ini": "[a]\nwait = 1\n"}
    put(tmp_path, files)
    model = small_model("change change", names="dev.ini live.ini", drafts=["[a]\nwait = 2\n"], text=" live.ini")
    await guide(tmp_path, "double the wait in dev.ini, not live.ini", model)
    assert files_in(tmp_path) == files | {"dev.ini": "[a]\nwait = 2\n"}


async def test_a_few_words_that_point_nowhere_get_a_question_and_no_guess(tmp_path):
    put(tmp_path, LIMITS)
    report = await guide(tmp_path, "improve it", small_model("refactor", names="limits.py", drafts=[RAISED]))
    assert files_in(tmp_path) == LIMITS and "Which file" in report.answer


async def test_an_order_that_is_taken_for_a_commit_still_reaches_the_draft(tmp_path):
    put(tmp_path, {"limits.py": LIMITS["limits.py"]})
    model = small_model("change commit", drafts=[RAISED], I="edit files")
    report = await guide(tmp_path, "raise one limit and bump the other", model)
    assert "bump the other" in drafts_asked_of(model)[0] and not report.commands


@pytest.mark.parametrize(
    ("task", "labels"),
    [
        ("if LOGIN_LIMIT is over 5, make it 5", "precondition change"),
        ("set SEARCH_LIMIT to 5 if it is more than that", "change precondition"),
        ("Can someone add a limit over 5? If so, cap it.", "question precondition change"),
    ],
)
async def test_a_condition_on_a_constant_or_after_a_question_is_always_checked(tmp_path, task, labels):
    put(tmp_path, LIMITS)
    model = small_model(labels, names="limits.py", drafts=[RAISED], text="false", about="the running program")
    assert not (await guide(tmp_path, task, model)).files_changed


async def test_an_excluded_function_stays_whatever_words_its_name_has(tmp_path):
    old = "def total():\n    return 1\n\n\ndef format_name():\n    return 1\n"
    put(tmp_path, {"cart.py": old})
    model = small_model("change exclude", drafts=[old.replace("1", "2")])
    await guide(tmp_path, "double total(), but don't touch format_name()", model)
    assert files_in(tmp_path) == {"cart.py": old.replace("1", "2", 1)}


async def test_no_other_file_changes_if_the_request_says_so(tmp_path):
    put(tmp_path, LIMITS)
    model = small_model("rename exclude", old_name="LOGIN_LIMIT", new_name="MAX_LOGINS")
    await guide(tmp_path, "rename LOGIN_LIMIT to MAX_LOGINS in limits.py, don't touch any other files", model)
    assert files_in(tmp_path)["main.py"] == LIMITS["main.py"]


async def test_an_exclusion_that_comes_with_the_go_ahead_holds(tmp_path):
    put(tmp_path, LIMITS)
    first = await guide(tmp_path, "raise the limits. plan only", small_model("change readonly"))
    labels = {"raise the limits. plan only": "change readonly", "ok, but don't touch limits.py": "agree exclude"}
    model, events = small_model(labels, names="limits.py", drafts=[RAISED]), []
    await guide(tmp_path, "ok, but don't touch limits.py", model, events=events, resume=first.session)
    assert Notice("Leaving limits.py alone.") in events and files_in(tmp_path)["limits.py"] == LIMITS["limits.py"]


@pytest.mark.parametrize(("verdict", "limit"), [("true", 5), ("false", 9), ("unclear", 1)])
async def test_of_two_orders_only_the_one_that_the_condition_calls_for_is_carried_out(tmp_path, verdict, limit):
    def draft(request):
        asked = [number for number in "59" if f"to {number}" in request.messages[-1].content]
        return f"LOGIN_LIMIT = {''.join(asked)}"

    put(tmp_path, {"limits.py": "LOGIN_LIMIT = 1\n"})
    model = small_model("precondition change change", drafts=[draft], text=verdict)
    await guide(tmp_path, "If LOGIN_LIMIT is odd, set it to 5. Otherwise set it to 9.", model)
    assert files_in(tmp_path) == {"limits.py": f"LOGIN_LIMIT = {limit}\n"}


@pytest.mark.parametrize(
    ("condition", "opinion", "changed"),
    [
        ("if the night stops are under 3", {"numbers": "BUSES.night.stops = 8"}, ()),
        ("if the stops are at night", {}, ("routes.py",)),
    ],
    ids=["a value in the project", "a case at run time"],
)
async def test_a_condition_is_checked_at_once_where_only_a_number_is_to_change(tmp_path, condition, opinion, changed):
    old = 'BUSES = {"night": {"stops": 5}}\n\n\ndef length(route):\n    return BUSES[route]["stops"]\n'
    put(tmp_path, {"routes.py": old})
    draft = old.replace("return BUSES", "return 8 or BUSES")
    model = small_model("precondition change", drafts=[draft], text="false", about="the running program", **opinion)
    assert (await guide(tmp_path, f"{condition}, set it to 8", model)).files_changed == changed


async def test_a_quote_that_the_project_lacks_gives_way_to_the_line_with_the_value(tmp_path):
    put(tmp_path, {"routes.py": 'BUSES = {\n    "day": {"stops": 2},\n    "night": {"stops": 5},\n}\n'})
    model = small_model("precondition change", drafts=["BUSES = {}"], text="false", parts=['BUSES["night"]'])
    report = await guide(tmp_path, "if the night stops are under 3, set it to 8", model)
    assert '`"night": {"stops": 5},`' in report.answer and not report.files_changed


@pytest.mark.parametrize(("value", "changed"), [(15, ()), (5, ("limits.py",))])
async def test_a_verdict_that_its_own_numbers_contradict_changes_nothing(tmp_path, value, changed):
    put(tmp_path, {"limits.py": f"LOGIN_LIMIT = {value}\n"})
    model = small_model("precondition change", drafts=["LOGIN_LIMIT = 30"], text=f"true, it is {value},")
    assert (await guide(tmp_path, "if LOGIN_LIMIT is under 10, set it to 30", model)).files_changed == changed
