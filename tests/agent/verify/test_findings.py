import pytest

from tests.support.agent import play
from tests.support.provider import ScriptedProvider, calls, says

TAX = "def tax(price):\n    return price // 5\n\n\ndef unused():\n    return 1\n"


@pytest.mark.parametrize(
    ("old", "new", "answer", "note"),
    [
        ("tax(price)", "tax(price, rate)", "There.", "cart.py:3"),
        ("// 5", "// RATE", "There.", "`RATE` is not defined"),
        ("def unused():\n    return 1\n", "", "There.", "`unused` is gone"),
        ("def unused():\n    return 1\n", "", "I took out unused.", None),
        ("// 5", "// 4", "There.", None),
    ],
)
async def test_what_an_edit_broke_is_pointed_out_once(tmp_path, old, new, answer, note):
    (tmp_path / "tax.py").write_text(TAX)
    (tmp_path / "cart.py").write_text("from tax import tax\n\nprint(tax(10))\n")
    provider = ScriptedProvider(
        calls("str_replace", path="tax.py", old_str=old, new_str=new), says(answer), says("Meant.")
    )
    report = await play(tmp_path, provider)
    assert report.answer == (f"{answer}\n\nMeant." if note else answer)
    assert not note or note in provider.requests[2].messages[-1].content
    assert "Keep it" not in provider.requests[-1].messages[-1].content


@pytest.mark.parametrize(
    "command",
    [
        "tail -2 tax.py > spare.py",
        "tail -2 tax.py >> cart.py",
        "tail -2 tax.py > cart.py; echo 'print(NOWHERE)' > made.py; head -c 9 /dev/zero > binary.py",
    ],
)
async def test_a_definition_that_a_command_moved_is_not_lost(tmp_path, command):
    (tmp_path / "tax.py").write_text(TAX)
    (tmp_path / "cart.py").write_text("def total():\n    return 0\n")
    removal = calls("str_replace", path="tax.py", old_str="def unused():\n    return 1\n", new_str="")
    provider = ScriptedProvider(calls("run_command", cmd=command), removal, says("There."), says("Meant."))
    report = await play(tmp_path, provider)
    assert report.answer == "There." and "def unused" not in (tmp_path / "tax.py").read_text()
