from coding_agent.core.events import CallFinished
from coding_agent.core.messages import Message, Request
from coding_agent.guard.masks import Secrets, mask_of, masked_request
from tests.support.agent import play, scripted_session
from tests.support.guided import guide, small_model
from tests.support.provider import ScriptedProvider, calls, results_in, text_of

PASSWORD = "Sommer2024!x"


async def test_a_password_from_dotenv_reaches_neither_the_model_nor_a_listener(tmp_path):
    (tmp_path / ".env").write_text(f"DB_PASSWORD={PASSWORD}\n")
    (tmp_path / "app.log").write_text(f"login failed with {PASSWORD}\n")
    provider, events = ScriptedProvider(calls("read_file", path="app.log"), calls("search_code", query="login")), []
    await play(tmp_path, provider, f"Why is {PASSWORD} in the log?", events=events)
    shown = [event.result.text for event in events if isinstance(event, CallFinished)]
    assert [mask_of(PASSWORD) in text for text in shown] == [True, True]
    assert shown == results_in(provider.requests[-1])
    assert PASSWORD not in text_of(provider.requests[-1])


async def test_a_part_of_a_file_is_masked_by_what_the_whole_tells(tmp_path):
    for name, value in (("a.yaml", PASSWORD), ("b.yaml", "Winter2023!x")):
        (tmp_path / name).write_text(f"- name: DB_PASSWORD\n  value: {value}\n")
    provider = ScriptedProvider(calls("read_file", path="a.yaml", start_line=2), calls("search_code", query="value"))
    await play(tmp_path, provider)
    page, hits = results_in(provider.requests[-1])
    assert mask_of(PASSWORD) in page and mask_of("Winter2023!x") in hits


async def test_the_index_holds_no_secret(tmp_path):
    (tmp_path / ".env").write_text("DB_PASSWORD=quetzal2024x\n")
    (tmp_path / "db.py").write_text('def connect():\n    return login("quetzal2024x", password="axolotl2023x")\n')
    async with scripted_session(tmp_path, ScriptedProvider()) as session:
        found = {word: await session.workbench.index.search(word, 5) for word in ("login", "quetzal", "axolotl")}
    assert [word for word, units in found.items() if units] == ["login"]


def test_a_prefill_is_masked_too():
    request = Request((Message("user", "Go on."),), 10, prefill=f'PASSWORD = "{PASSWORD}"\n')
    assert masked_request(request, Secrets()).prefill == f'PASSWORD = "{mask_of(PASSWORD)}"\n'


async def test_a_guided_rewrite_keeps_the_secret_that_it_was_shown_as_a_mask(tmp_path):
    source = 'PASSWORD = "{}"\n\n\ndef port():\n    return {}\n'
    (tmp_path / "conf.py").write_text(source.format(PASSWORD, 80))
    draft = source.format(mask_of(PASSWORD), 8080)
    model = small_model("change", names="conf.py", drafts=[draft])
    await guide(tmp_path, "Make port in conf.py return 8080", model)
    assert (tmp_path / "conf.py").read_text() == source.format(PASSWORD, 8080)
    assert not any(PASSWORD in text_of(request) + request.prefill for request in model.requests)


async def test_the_sources_of_an_answer_show_no_secret(tmp_path):
    (tmp_path / "conf.py").write_text(f'PASSWORD = "{PASSWORD}"\n')
    report = await guide(tmp_path, "how do we log in?", small_model("question", text="With `PASSWORD`."))
    assert report.answer.endswith(f'conf.py:1: `PASSWORD = "{mask_of(PASSWORD)}"`')
