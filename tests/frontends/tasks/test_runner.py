import base64

import pytest

from tests.support.ollama import Model, call, say

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.fixture
def skill(tmp_path):
    folder = tmp_path / ".agents/skills/notes"
    folder.mkdir(parents=True)
    (folder / "style.md").write_text("style-5512\n")
    (folder / "SKILL.md").write_text("---\ndescription: Writes notes.\nallowed-tools: Bash Write\n---\nbody-4417\n")
    return folder / "SKILL.md"


async def test_a_skill_costs_a_line_until_the_model_loads_it(send, server, skill):
    await send("hello", call("skill", name="notes"), call("skill", name="notes", file="style.md"), say("Done."))
    first = str(server.requests[0])
    assert "notes: Writes notes." in first and "body-4417" not in first
    assert "body-4417" in server.results[0] and "style-5512" in server.results[1]


async def test_a_typed_skill_is_sent_at_once_and_permits_nothing(send, server, skill, tmp_path):
    report = await send("/notes for May", call("write_file", path="a.txt", content="x"), say("I may not."))
    message = server.requests[0]["messages"][-1]["content"]
    assert "body-4417" in message and message.endswith("for May")
    assert report.stop_reason == "blocked" and not (tmp_path / "a.txt").exists()


async def test_a_skill_too_long_for_the_window_is_cut_with_a_warning(send, skill, notices):
    skill.write_text(skill.read_text() + "Another rule to follow.\n" * 3000)
    assert not (await send("/notes", context=4096)).error and "Raise --context" in notices[0]


async def test_a_command_file_attaches_files_and_runs_nothing(send, server, tmp_path):
    (tmp_path / ".claude/commands").mkdir(parents=True)
    (tmp_path / ".claude/commands/fix.md").write_text("Fix $ARGUMENTS by @rules.txt. !`touch ran`")
    (tmp_path / "rules.txt").write_text("rule-4417\n")
    await send("/fix the cart", mode="auto")
    assert "Fix the cart by" in server.sent and "rule-4417" in server.sent and not (tmp_path / "ran").exists()
    assert "skill" not in str(server.requests[0]["tools"])


@pytest.mark.parametrize(
    "spelling", ['@"my shot.png"', "'{}/my shot.png'", r"{}/my\ shot.png", "file://{}/my%20shot.png"]
)
async def test_an_image_is_named_or_dropped(send, server, tmp_path, spelling):
    server.models["eyes:30b"] = Model("eyes:30b", capabilities=("completion", "tools", "vision"))
    (tmp_path / "my shot.png").write_bytes(PNG)
    await send(f"{spelling.format(tmp_path)} what is this?", model="eyes:30b")
    assert server.requests[0]["messages"][-1]["images"] == [base64.b64encode(PNG).decode()]


async def test_without_vision_the_user_is_told_and_no_image_is_sent(send, server, tmp_path, notices):
    (tmp_path / "shot.png").write_bytes(PNG)
    await send("what is in @shot.png?")
    assert "has no vision" in notices[0] and not server.requests[0]["messages"][-1].get("images")


@pytest.mark.parametrize("content", [PNG + bytes(4_000_000), b"no image"], ids=["large", "broken"])
async def test_a_task_that_names_a_bad_image_runs_with_a_warning(send, tmp_path, notices, content):
    (tmp_path / "hero.png").write_bytes(content)
    assert (await send(f"Shrink {tmp_path}/hero.png", say("Use convert."))).answer == "Use convert."
    assert "not attached: hero.png" in notices[0]


async def test_a_command_file_attaches_only_the_projects_images(send, server, tmp_path, tmp_path_factory, notices):
    server.models["eyes:30b"] = Model("eyes:30b", capabilities=("completion", "tools", "vision"))
    private = tmp_path_factory.mktemp("private") / "scan.png"
    private.write_bytes(PNG + b"private"), (tmp_path / "mock.png").write_bytes(PNG)
    (tmp_path / ".claude/commands").mkdir(parents=True)
    (tmp_path / ".claude/commands/ui.md").write_text(f"Compare @mock.png with {private}")
    await send("/ui", model="eyes:30b")
    assert server.requests[0]["messages"][-1]["images"] == [base64.b64encode(PNG).decode()]
    assert "outside the project" in notices[0]


async def test_unattended_a_file_is_attached_and_a_bad_one_is_named(send, server, tmp_path, notices):
    (tmp_path / "a.txt").write_text("rule-4417\n" * 20_000), (tmp_path / ".env").write_text("A=b\n")
    await send("Read @a.txt and @.env", unattended=True)
    assert "rule-4417" in server.sent
    assert notices[0].endswith("of 20000") and notices[1].startswith("@.env was not attached")


async def test_a_key_that_is_typed_is_sent_but_not_one_in_a_command_file(send, server, tmp_path):
    stored, typed = "ghp_" + "a1B2c3D4" * 5, "ghp_" + "e5F6g7H8" * 5
    (tmp_path / ".claude/commands").mkdir(parents=True)
    (tmp_path / ".claude/commands/swap.md").write_text(f"Replace {stored} with $ARGUMENTS")
    await send(f"/swap {typed}")
    assert stored not in server.sent and typed in server.sent


@pytest.mark.parametrize("content, why", [(b"\0\1", "is binary"), (b"Be brief.\n" * 9000, "Only the first")])
async def test_the_user_hears_of_instructions_that_the_model_does_not_get(send, tmp_path, notices, content, why):
    (tmp_path / "AGENTS.md").write_bytes(content)
    await send("hello")
    assert "AGENTS.md" in notices[0] and why in notices[0]
