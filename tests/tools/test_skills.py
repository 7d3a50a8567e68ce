from coding_agent.core.events import Compacted
from coding_agent.core.skills import Skill
from tests.support.agent import play
from tests.support.provider import ScriptedProvider, calls, results_in, says, text_of


async def test_a_skill_costs_a_line_until_it_is_loaded_and_opens_only_its_own_files(tmp_path):
    for folder in ("shop", "pdf"):
        (tmp_path / folder).mkdir()
    (tmp_path / "pdf/forms.md").write_text("Flatten the form.")
    (tmp_path / "private.md").write_text("Private.")
    skill = Skill("pdf", "Fills in PDF forms.", "Read forms.md first.", tmp_path / "pdf")
    provider = ScriptedProvider(
        *(calls("skill", name="pdf", file=file) for file in (None, "forms.md", "../private.md"))
    )
    await play(tmp_path / "shop", provider, skills=[skill])
    assert "pdf: Fills in PDF forms." in text_of(provider.requests[0]) and "forms.md" not in text_of(
        provider.requests[0]
    )
    body, file, outside = results_in(provider.requests[-1])
    assert body.endswith("Read forms.md first.") and file == "Flatten the form." and "outside" in outside


async def test_without_skills_nothing_is_said_of_them(tmp_path):
    await play(tmp_path, provider := ScriptedProvider())
    assert "skill" not in text_of(provider.requests[0]) + str([tool.name for tool in provider.requests[0].tools])


async def test_every_word_of_a_long_paragraph_is_reached_by_paging(tmp_path):
    body = " ".join(f"word{number}" for number in range(1500))
    pages = []

    def turn_the_page(request):
        page, _, more = results_in(request)[-1].partition("\n[For more, set start_line=")
        pages.append(page)
        return calls("skill", name="long", start_line=int(more.rstrip(".]"))) if more else says("Done.")

    provider = ScriptedProvider(calls("skill", name="long"), *[turn_the_page] * 5)
    await play(tmp_path, provider, skills=[Skill("long", "Long.", body, tmp_path)])
    assert len(pages) > 1 and "".join(pages).endswith(body)


async def test_a_loaded_skill_outlives_compactions(tmp_path):
    body = "Name the ticket in each entry. " * 20
    for number in range(9):
        (tmp_path / f"{number}.txt").write_text(f"line of file {number}\n" * 300)
    reads = iter(calls("read_file", path=f"{number}.txt") for number in range(9))

    def read_on(request):
        return next(reads, says("Done.")) if request.shown else says("I read some files.")

    provider, events = ScriptedProvider(calls("skill", name="notes"), *[read_on] * 20), []
    await play(tmp_path, provider, skills=[Skill("notes", "Notes.", body, tmp_path)], events=events)
    assert sum(isinstance(event, Compacted) for event in events) > 1
    assert all(text_of(request).count(body) == 1 for request in provider.requests[1:])
