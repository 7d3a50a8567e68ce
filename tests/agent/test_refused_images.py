from coding_agent.core.errors import ProviderError
from coding_agent.core.events import Notice
from coding_agent.core.messages import Image
from tests.support.agent import scripted_session
from tests.support.provider import ScriptedProvider, says, text_of

GOOD, BAD = Image("image/png", "Z29vZA=="), Image("image/png", "YmFk")


def images_in(request):
    return [image for message in request.messages for image in message.images]


def picky(request):
    return ProviderError("It cannot be decoded.") if BAD in images_in(request) else says("Seen.")


async def test_only_the_refused_image_is_dropped_and_the_user_is_told_once(tmp_path):
    provider, events = ScriptedProvider(*[picky] * 9, vision=True), []
    async with scripted_session(tmp_path, provider, events) as session:
        reports = [await session.run("Compare.", images=[BAD, GOOD]), await session.run("And now?")]
    assert [report.answer for report in reports] == ["Seen."] * 2
    assert images_in(provider.requests[-1]) == [GOOD] and "left out" in text_of(provider.requests[-1])
    assert sum(isinstance(event, Notice) and "cannot be decoded" in event.text for event in events) == 1


async def test_a_server_that_fails_either_way_costs_no_image(tmp_path):
    provider = ScriptedProvider(ProviderError("It is down."), ProviderError("It is still down."), vision=True)
    async with scripted_session(tmp_path, provider) as session:
        assert (await session.run("See.", images=[GOOD])).error == "It is down."
        await session.run("Try again.")
    assert images_in(provider.requests[-1]) == [GOOD]
