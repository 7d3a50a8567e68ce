"""Which of the new files that the model names are made, and where."""

import pytest

from tests.support.guided import drafted_from, files_in, guide, put, small_model

NEW_PROJECT = {
    "greet.py": 'def greet():\n    return "Hi"\n',
    "test_greet.py": 'from greet import greet\n\n\ndef test_greet():\n    assert greet() == "Hi"\n',
    "README.md": "Call `greet`.\n",
}


@pytest.mark.parametrize(
    ("task", "made"),
    [
        ("make a greeter", ["greet.py"]),
        ("make a greeter that has tests", ["greet.py", "test_greet.py"]),
        ("make a greeter that has a readme", ["greet.py", "README.md"]),
        ("make a greeter that has tests plus a readme", list(NEW_PROJECT)),
    ],
)
async def test_a_new_project_gets_tests_and_a_readme_only_if_they_were_asked_for(tmp_path, task, made):
    await guide(tmp_path, task, small_model("create", names=" ".join(NEW_PROJECT), drafts=[drafted_from(NEW_PROJECT)]))
    assert files_in(tmp_path) == {path: NEW_PROJECT[path] for path in made}


@pytest.mark.parametrize(
    "command", ["`python3 show.py sample.srt`", "python3 show.py sample.srt", "python -m show list --all sample.srt"]
)
async def test_a_file_that_is_only_the_input_of_a_command_is_not_taken_for_the_one_to_fix(tmp_path, command):
    put(tmp_path, {"show.py": "WIDTH = 2\n", "sample.srt": "00:00:01,050\n"})
    model = small_model("fix", names="show.py sample.srt", drafts=["WIDTH = 3"])
    report = await guide(tmp_path, f"{command} drops a zero", model)
    assert report.files_changed == ("show.py",)


async def test_a_report_that_speaks_of_a_failing_test_is_held_to_it(tmp_path):
    test = "from pad import pad\n\n\ndef test_pad():\n    assert pad(5) == '005'\n"
    code = {"pad.py": "def pad(n):\n    return f'{n:02}'\n", "shift.py": "def shift(cues):\n    return cues\n"}
    put(tmp_path, code | {"test_pad.py": test})
    model = small_model("fix detail", names="shift.py", drafts=["def shift(cues):\n    return list(cues)"])
    report = await guide(tmp_path, "shift() of cues drops a zero. Two tests fail too", model, sandbox="on", check=None)
    assert report.files_changed == ()
