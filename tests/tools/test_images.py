import base64

import pytest

from coding_agent.core.events import Notice
from coding_agent.tools.images import load_image
from tests.support.agent import play, scripted_session
from tests.support.provider import ScriptedProvider, calls

PNG = b"\x89PNG\r\n\x1a\n pixels"
WAYS = pytest.mark.parametrize("is_attached", [True, False])


async def see(project, provider, is_attached, **options):
    (project / "a.png").write_bytes(PNG)
    if not is_attached:
        provider.script.append(calls("read_file", path="a.png"))
    async with scripted_session(project, provider, **options) as session:
        return await session.run("See it.", images=[load_image(project / "a.png")] if is_attached else [])


def images_in(provider):
    return [base64.b64decode(image.data) for message in provider.requests[-1].messages for image in message.images]


@WAYS
async def test_an_image_reaches_a_model_with_vision_also_after_resuming(tmp_path, is_attached):
    first, later, blind = ScriptedProvider(vision=True), ScriptedProvider(vision=True), ScriptedProvider()
    report = await see(tmp_path, first, is_attached)
    (tmp_path / "a.png").unlink()
    for provider in (later, blind):
        await play(tmp_path, provider, resume=report.session)
    assert (images_in(first), images_in(later), images_in(blind)) == ([PNG], [PNG], [])


@WAYS
async def test_without_vision_the_user_is_told_and_nothing_is_sent(tmp_path, is_attached):
    provider, events = ScriptedProvider(), []
    await see(tmp_path, provider, is_attached, events=events)
    assert images_in(provider) == []
    assert sum(isinstance(event, Notice) and "no vision" in event.text for event in events) == 1
