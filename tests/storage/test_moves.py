import json
import shutil
from contextlib import closing

import pytest

from coding_agent.core.errors import UsageError
from coding_agent.core.events import StepRecorded
from coding_agent.core.history import Step
from coding_agent.storage.approvals import Approvals
from coding_agent.storage.conversations import ConversationLog, list_conversations
from coding_agent.storage.places import note_project, project_dir
from coding_agent.storage.trust import is_trusted, remember_trust
from tests.support.files import open_desk

INSIDE, OUTSIDE = {"check": "go test ./..."}, {"add-dir": ["../shared"]}


@pytest.fixture
async def shop(tmp_path):
    root = tmp_path.resolve() / "shop"
    root.mkdir()
    async with open_desk(root) as desk:
        desk.put("src/a.txt", "old")
        desk.put("README", "A shop.")
        await desk.shell("echo new > src/a.txt")
    with closing(ConversationLog(root)) as log:
        log(StepRecorded(Step(task="hello", prompt="hello")))
    Approvals(root).remember(["pytest", "exact:rm ../notes"])
    remember_trust(root / ".coding-agent.toml", INSIDE)
    remember_trust(root / ".mcp.json", OUTSIDE)
    note_project(root)
    return root


def tasks(project):
    return [conversation.first_task for conversation in list_conversations(project)]


async def undone(project):
    async with open_desk(project) as desk:
        await desk.checkpoints.undo()
    return (project / "src/a.txt").read_text()


@pytest.mark.parametrize("leaves_a_link", [False, True])
async def test_a_renamed_project_keeps_its_conversations_and_undo(shop, leaves_a_link):
    market = shop.rename(shop.with_name("market"))
    if leaves_a_link:
        shop.symlink_to(market)
    assert tasks(market) == ["hello"]
    assert await undone(market.rename(market.with_name("bazaar"))) == "old" and not market.exists()


def test_permissions_follow_unless_they_lead_out_of_the_project(shop):
    market = shop.rename(shop.with_name("market"))
    assert Approvals(market).rules() == ["pytest"]
    assert is_trusted(market / ".coding-agent.toml", INSIDE) and not is_trusted(market / ".mcp.json", OUTSIDE)
    remember_trust(market / ".mcp.json", OUTSIDE)
    assert is_trusted(market / ".mcp.json", OUTSIDE)


async def test_a_project_from_another_disk_gets_its_history_and_no_permissions(shop):
    market = shutil.copytree(shop, shop.with_name("market"))
    state = project_dir(shop)
    shutil.rmtree(shop)
    assert tasks(market) == ["hello"] and await undone(market) == "old" and (state / "trust.json").exists()
    assert Approvals(market).rules() == [] and not is_trusted(market / ".coding-agent.toml", INSIDE)


def test_a_copy_beside_the_original_starts_afresh_and_is_told_where_a_conversation_belongs(shop):
    market = shutil.copytree(shop, shop.with_name("market"))
    assert tasks(market) == [] and tasks(shop) == ["hello"]
    with pytest.raises(UsageError, match=f"belongs to {shop}"):
        ConversationLog(market, list_conversations(shop)[0].id)


def test_another_folder_with_the_deleted_ones_inode_gets_nothing(shop):
    other, identity = shop.with_name("other"), project_dir(shop) / "project.json"
    shutil.rmtree(shop)
    (other / "src").mkdir(parents=True)
    identity.write_text(json.dumps(json.loads(identity.read_text()) | {"inode": other.stat().st_ino}))
    assert tasks(other) == [] and Approvals(other).rules() == []


def test_a_conversation_whose_move_went_unnoticed_is_resumed_by_its_id(shop):
    [conversation] = list_conversations(shop)
    (project_dir(shop) / "project.json").unlink()
    market = shop.rename(shop.with_name("market"))
    with closing(ConversationLog(market, conversation.id)) as log:
        assert [step.task for step in log.steps] == ["hello"]
