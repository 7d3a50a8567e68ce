"""What is learned by starting the project's program."""

from coding_agent.core.events import Notice
from tests.support.guided import files_in, guide, put, small_model

NOTES = "def count(notes):\n    return len(notes)\n"
CLI = 'import notes\n\nif __name__ == "__main__":\n    print(notes.count([1, 1]))\n'


async def test_a_call_with_one_argument_too_many_is_repaired_in_the_callees_file(tmp_path):
    put(tmp_path, {"notes.py": NOTES, "cli.py": CLI})
    drafts = {
        "cli.py": CLI.replace("[1, 1]", "[1, 1], True"),
        "notes.py": "def count(notes, once=False):\n    return len(set(notes) if once else notes)\n",
    }
    await guide(tmp_path, "cli.py should skip twins", small_model("change", drafts=drafts.values()), sandbox="on")
    assert files_in(tmp_path) == drafts


async def test_the_traceback_of_the_users_own_command_picks_the_file(tmp_path):
    project = {"cli.py": CLI, "crashes.py": "def log_crashes():\n    return []\n", "notes.py": NOTES}
    put(tmp_path, project | {"notes.py": NOTES.replace("len(notes)", "notes.size")})
    model, events = small_model("fix", drafts=[NOTES]), []  # It names no file.
    await guide(tmp_path, "`python3 cli.py` crashes", model, events=events, sandbox="on")
    assert files_in(tmp_path) == project and Notice("Working on notes.py.") in events
