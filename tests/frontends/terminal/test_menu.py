import asyncio

import pytest
from prompt_toolkit.application import Application, create_app_session
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.layout import BufferControl, HSplit, Layout, Window
from prompt_toolkit.output import DummyOutput

from coding_agent.frontends.terminal.display.scrollback import Scrollback
from coding_agent.frontends.terminal.input import questions as module
from coding_agent.frontends.terminal.input.menu import Menu
from tests.support.terminal import DOWN, ENTER, ESCAPE, UP


async def choose(keys):
    """What these keys choose among three birds, and what is left at the prompt."""
    draft = Buffer()
    questions = module.Questions(Scrollback(), draft)
    layout = Layout(HSplit([Window(BufferControl(draft)), Window(BufferControl(questions.buffer))]))

    async def press():
        while not questions.question:
            await asyncio.sleep(0.01)
        keyboard.send_text(keys)

    async def ask():
        application.exit(await questions.choose("Which?", ["heron", "crane", "stork"]))

    with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
        application = Application(layout, key_bindings=questions.bindings())
        application.ttimeoutlen = 0.01
        chosen = await application.run_async(lambda: [application.create_background_task(f()) for f in (ask, press)])
    return chosen, draft.text


@pytest.mark.parametrize(
    ("keys", "chosen", "kept"),
    [
        (DOWN + ENTER, 1, ""),
        (UP + ENTER, 2, ""),
        ("3" + ENTER, 2, ""),
        (ESCAPE, None, ""),
        ("an egret" + ENTER, None, "an egret"),
        ("4" + ENTER, None, "4"),
    ],
)
async def test_choosing(keys, chosen, kept):
    assert await choose(keys) == (chosen, kept)


async def test_an_enter_that_comes_before_the_question_can_be_read_chooses_nothing(monkeypatch):
    monkeypatch.setattr(module, "READING_SECONDS", 60)
    assert await choose(ENTER + ENTER + "2" + ENTER) == (1, "")


def test_a_long_menu_scrolls_to_its_selection():
    menu = Menu({str(number): f"bird-{number}." for number in range(1, 31)})
    menu.move(-1)
    shown = "".join(text for _, text in menu.render("", 80))
    assert "❯ 30  bird-30." in shown and "bird-1." not in shown and "30 in all" in shown
