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
