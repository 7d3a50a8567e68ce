from types import SimpleNamespace

import pytest

from coding_agent.frontends.acp.permissions import EditorApprover


@pytest.mark.parametrize(("clicked", "chosen"), [("heron", 0), ("crane", 1), ("None of these", None), (None, None)])
async def test_a_choice_is_put_to_the_editor_as_a_permission_request(clicked, chosen):
    async def ask(shown, options):
        assert shown.title == "Which bird?"
        return {option.name: option.option_id for option in options}.get(clicked)

    approver = EditorApprover(SimpleNamespace(ask=ask, put=id), SimpleNamespace(end_message=tuple))
    assert await approver.choose("Which bird?", ["heron", "crane"]) == chosen
