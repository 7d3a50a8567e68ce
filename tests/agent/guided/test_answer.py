"""The facts that come with a question."""

import re

from tests.support.guided import guide, put, small_model
from tests.support.provider import text_of


async def test_a_question_about_a_file_is_shown_its_importers(tmp_path):
    importers = {"main.py": "import limits\n", "login.py": "from limits import TRIES\n"}
    put(tmp_path, importers | {"limits.py": "TRIES = 3\n", "other.py": "TEXT = 'no limits'\n"})
    model = small_model("question")
    await guide(tmp_path, "what needs limits.py?", model)
    lines = text_of(model.requests[-1]).split("\n")
    assert any(all(path in line for path in ("limits.py", *importers)) and "other.py" not in line for line in lines)


async def test_a_condition_on_two_names_is_shown_the_uses_of_both(tmp_path):
    put(
        tmp_path,
        {"limits.py": "MAX_TRIES = 3\nMAX_WAIT = 9\n", "main.py": "import limits\n\nprint(limits.MAX_TRIES)\n"},
    )
    model = small_model("precondition change", text="false")
    await guide(tmp_path, "if MAX_TRIES or MAX_WAIT is unused, set it to 0", model)
    facts = model.requests[-1].prefill
    assert re.search(r"MAX_TRIES.*used in main.py", facts) and re.search(r"MAX_WAIT.*not used", facts)


PROJECT = {
    "main.py": "import retention\n\n# Clears the old backups.\ndef clear_backups():\n    retention.prune()\n",
    "backups.py": "def list_backups():\n    return []\n",
    "README.md": "Keeps backups.\n",
    "retention.py": "DAYS = 21\n\n\ndef prune():\n    return DAYS\n",
    "unused.py": "def idle():\n    return 0\n",
}


async def test_a_question_is_shown_what_the_likeliest_files_import(tmp_path):
    put(tmp_path, PROJECT)
    model = small_model("question")
    await guide(tmp_path, "which backups go?", model)
    prompt = text_of(model.requests[-1])
    assert "DAYS = 21" in prompt and "def idle" not in prompt


async def test_an_answer_ends_with_where_its_names_are_defined(tmp_path):
    put(tmp_path, PROJECT)
    text = "`retention.prune()` drops those older than `DAYS`, and not `INVENTED`."
    report = await guide(tmp_path, "which backups go?", small_model("question", text=text))
    assert report.answer == f"{text}\n\nIn the code:\n- retention.py:4: `prune`\n- retention.py:1: `DAYS = 21`"
