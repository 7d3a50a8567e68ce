"""Pointed questions about a request, for where its labels are often wrong. The examples are model-written."""

import re
from dataclasses import dataclass, replace

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.intent import Kind
from coding_agent.agent.guided.model import Model, with_examples
from coding_agent.agent.guided.understand.whole import MAX_REQUEST
from coding_agent.code.index.roles import is_docs

MAX_PATH_TOKENS = 12
MAX_QUOTE_TOKENS = 8
MAX_VERDICT_TOKENS = 3

_DOCUMENT = re.compile(r"\bdo[ck]|readme|changelog", re.IGNORECASE)


@dataclass(frozen=True)
class _Question:
    order: str
    key: str
    examples: dict[str, str]  # Requests and their answers. The first answer is the default.

    async def answer(self, model: Model, text: str) -> str:
        replies = {request: f'{{"{self.key}":"{answer}"}}' for request, answer in self.examples.items()}
        options = list(dict.fromkeys(self.examples.values()))
        reader = replace(model, prefix=with_examples(self.order, replies))
        return await reader.choose(clip(text, MAX_REQUEST), self.key, options)


_BUG_REPORT = "bug report"
_TYPE = _Question(
    "Sort each message to a coding agent.",
    "type",
    {
        "we have new tiles, so raise ZOOM to 5": "request",
        "I dropped 4 pins, and the map shows 3": _BUG_REPORT,
        "list the places that sort": "question",
        "Deck needs a shuffle method, with a test": "request",
        "a full deck has 52 cards. mine gets 51": _BUG_REPORT,
        "Planning a trip. `node map.js route 7` gives 90 miles, and the atlas says 62.": _BUG_REPORT,
    },
)
ORDERS = "orders a change"
_WISH = _Question(
    "Each message asks something. Does it also tell you to change the code now?",
    "the user",
    {
        "Why does the map show 3 pins when I drop 4? I'd like to understand it first.": "only asks",
        "Why does the map show 3 pins when I drop 4? Please sort that out.": ORDERS,
        "My deck has 51 cards. How would I fix that?": "only asks",
        "My deck has 51 cards. Can you see what's wrong and fix it?": ORDERS,
        "The route looks long to me. Is that a bug, or is it meant to avoid tolls?": "only asks",
        "I ship the map tomorrow. Please go over it and list what is risky.": "only asks",
    },
)
DECLINES = "declines"
_STANCE = _Question(
    "You have answered a question about the user's code. Does their reply tell you to change the code now?",
    "the user",
    {
        "I see, thanks": "only replies",
        "ugh. can you sort that out": ORDERS,
        "no need, I'll do it myself": DECLINES,
        "yes, go on": ORDERS,
        "right": "only replies",
        "oh no. I need that by Friday, and don't touch old.js": ORDERS,
        "not now": DECLINES,
    },
)
_NEW_VALUE, _NEW_CODE = "change numbers", "write new code"
_NUMBERS = with_examples(
    "What does each request to a coding agent take?",
    {
        "tiles are slow now, so wait 2 seconds for them": _NEW_VALUE,
        "routes over 500 miles should get a warning": _NEW_CODE,
        "The club has voted: a game ends at 21 points now.": _NEW_VALUE,
        "I dropped 4 pins, and the map shows 3": "find a bug",
        "Someone wanted 9 players at a table. I told them no.": "nothing",
        "make every pin 20% larger, except for home": _NEW_VALUE,
        "a score must never go below 0": _NEW_CODE,
        "if the pool is still below 8, double it": _NEW_VALUE,
        "add a setting for the pin size, and start it at 12": _NEW_CODE,
        "my mistake, Ann scored 54 and not 45": _NEW_VALUE,
    },
)
_FILES, _COMMAND = "edit files", "run a command"
_STEP = _Question(
    "Each message is a part of a programming task. What must you do for it?",
    "I",
    {
        "and raise the minor version": _FILES,
        "then try it out": _COMMAND,
        "it must start the server on boot": _FILES,
        "and check it in": _COMMAND,
    },
)
_PROJECT, _PROGRAM = "the project", "the running program"
_CONDITION = _Question(
    "Is the request's condition about the project's files as they are today, "
    "or about a case that the running program meets?",
    "about",
    {
        "if the pool is still below 8, set it to 8": _PROJECT,
        "throw an error if no cards are left": _PROGRAM,
        "drop to_xml if nothing imports it": _PROJECT,
        "if I drop 4 pins, the map dies": _PROGRAM,
        "if the build is red, repair it": _PROJECT,
        "add a method that tells if a deck is full": _PROGRAM,
    },
)
_SAME = "the same task"
_FOLLOW_UP = _Question(
    "The agent failed at a task, and asked where to look. Is the user's reply about the same task, or a new one?",
    "about",
    {
        "Task: the map shows 3 pins, not 4\nReply: pins.py": _SAME,
        "Task: the map shows 3 pins, not 4\nReply: raise ZOOM to 5 in map.py": "a new task",
        "Task: a full deck has 52 cards. mine gets 51\nReply: new_deck should start at the ace": _SAME,
        "Task: speed up the sorting\nReply: never mind, add a shuffle method": "a new task",
    },
)
_MORE = "a fix and more"
_SCOPE = _Question(
    "Does the user ask for the fix of one bug, or for other work too?",
    "asks for",
    {
        "test_zoom is red, and the others too were slow today. Please get it going.": "one fix",
        "The map shows 3 pins, not 4. While you're at it, make the pins blue.": _MORE,
        "A deck has 52 cards, and mine gets 51. I also tried it with jokers. Put it right.": "one fix",
        "The route should be 62 miles, not 90, and the heading has a typo as well": _MORE,
    },
)
_THE_CODE = "fix the code that fails the tests"
_TESTS = _Question(
    "Some of the project's tests fail. What does the user want you to do?",
    "I must",
    {
        "test_zoom in test_map.py fails with 3 != 4. fix it": _THE_CODE,
        "test_deck.py still expects 51 cards, which is out of date. fix it": "correct the test itself",
        "the suite is red since Monday, can you make it green?": _THE_CODE,
        "add a shuffle method, and never mind the tests": "something else",
    },
)
_FAILS, _MISWRITTEN = "only that it fails", "a mistake in the test file"
_NAMED_TEST = _Question(
    "Each message is about a test. "
    "Does the user say only that it fails, or do they point out a mistake in the test file?",
    "the user reports",
    {
        "Fix the failing test tests/test_map.py::test_zoom": _FAILS,
        "test_deck.py still expects 51 cards, which is out of date. fix it": _MISWRITTEN,
        "deck.test.js is broken: expected 52, got 51. Please fix that test.": _FAILS,
        "test_pins.py misspells the module's name": _MISWRITTEN,
        "fix map_test.go": _FAILS,
        "map.py is fine, it's the check in test_map.py that is off": _MISWRITTEN,
    },
)
_OF_THE_TEST = "The user says that the test"
_FIX_THE_CODE = f"{_OF_THE_TEST} fails, so I will fix the code."
_EDIT_THE_TEST = f"{_OF_THE_TEST} is written wrongly, so I will edit the test."
_VERDICTS = with_examples(
    "A failing test means a bug in the code, unless the user says that the test is written wrongly.",
    {
        "Fix the failing test tests/test_map.py::test_zoom": _FIX_THE_CODE,
        "test_deck.py still expects 51 cards, which is out of date. fix it": _EDIT_THE_TEST,
        "deck.test.js:12 TypeError: expected 52, got undefined": _FIX_THE_CODE,
        "test_pins.py misspells the module's name": _EDIT_THE_TEST,
        "test_route.py shows that the tolls are added twice": _FIX_THE_CODE,
        "map.py is fine, it's the check in test_map.py that is off": _EDIT_THE_TEST,
        "map_test.go expects 4 pins but we give 3. Please fix that test.": _FIX_THE_CODE,
    },
)
_OFF_LIMITS = "Off limits:"
_LIMITS = with_examples(
    "You are about to edit a project for the user. Name what they have put off limits, if anything.",
    {
        "swap all var for let. old.js is frozen, so not there": f"{_OFF_LIMITS} old.js",
        "the map doesn't load, and I can't find why": f"{_OFF_LIMITS} none",
        "raise ZOOM in dev.ini, not live.ini": f"{_OFF_LIMITS} live.ini",
        "keep a count of the pins, and skip those that have no name": f"{_OFF_LIMITS} none",
        "double every delay but the first": f"{_OFF_LIMITS} the first",
    },
)


async def off_limits(model: Model, text: str) -> str:
    """The model's words for what is to stay as it is. It finds nearly every limit, and invents some."""
    reader = replace(model, prefix=_LIMITS)
    said = await reader.say(clip(text, MAX_REQUEST), MAX_QUOTE_TOKENS, _OFF_LIMITS, ("\n",))
    return said.removeprefix(_OFF_LIMITS).strip()


async def is_a_bug_report(model: Model, text: str) -> bool:
    return await _TYPE.answer(model, text) == _BUG_REPORT


async def order_beside_a_question(model: Model, text: str) -> Kind | None:
    """The edit that a request like "Why is that? Fix it" orders. Either opinion alone finds some that are not there."""
    if await _WISH.answer(model, text) != ORDERS:
        return None
    kinds: dict[str, Kind] = {_BUG_REPORT: "fix", "request": "add"}
    return kinds.get(await _TYPE.answer(model, text))


async def gives_a_new_value(model: Model, text: str) -> bool:
    """Whether a message sets a number that the project has, and needs no new code."""
    return await replace(model, prefix=_NUMBERS).say(clip(text, MAX_REQUEST), MAX_VERDICT_TOKENS) == _NEW_VALUE


async def has_another_order(model: Model, report: str) -> bool:
    return await _SCOPE.answer(model, report) == _MORE


async def is_for_failing_tests(model: Model, text: str) -> bool:
    return await _TESTS.answer(model, text) == _THE_CODE


async def blames_the_test(model: Model, text: str) -> bool:
    """People say "fix the test" when they mean the code that fails it. Either opinion alone takes many literally."""
    reader = replace(model, prefix=_VERDICTS)
    verdict = await reader.say(clip(text, MAX_REQUEST), MAX_VERDICT_TOKENS, _OF_THE_TEST)
    return "written" in verdict and await _NAMED_TEST.answer(model, text) == _MISWRITTEN


async def is_a_hint(model: Model, task: str, reply: str) -> bool:
    """Whether a reply helps with the task that failed, and is not the next task."""
    task, reply = clip(task, MAX_REQUEST // 2), clip(reply, MAX_REQUEST // 3)
    return await _FOLLOW_UP.answer(model, f"Task: {task}\nReply: {reply}") == _SAME


async def stance_of(model: Model, reply: str) -> str:
    """Whether a reply to our answer `ORDERS` a change, `DECLINES` one, or does neither."""
    return await _STANCE.answer(model, reply)


async def is_a_command(model: Model, clause: str) -> bool:
    """Whether a clause asks to run or commit something, and does not describe the edit."""
    return await _STEP.answer(model, clause) == _COMMAND


async def is_documentation(model: Model, text: str, clause: str) -> bool:
    """Whether a clause is for a document. Asked just that, a small model says yes, so it has to name the file."""
    if _DOCUMENT.search(clause):
        return True
    opening = f'For the part "{clause}", the file is `'
    question = f"Task: {clip(text, MAX_REQUEST)}\nWhich files will you change?"
    said = await model.say(question, MAX_PATH_TOKENS, opening, ("`",))
    return is_docs(said.removeprefix(opening).strip("`"))


async def is_about_the_project(model: Model, text: str) -> bool:
    """Whether a request's condition is to be checked now, and is not for the new code to handle."""
    return await _CONDITION.answer(model, text) == _PROJECT
