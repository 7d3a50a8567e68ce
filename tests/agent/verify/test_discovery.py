import json
import shlex

import pytest

from coding_agent.agent.verify.discovery import find_test_command, named_test_command


def package(**fields):
    return {"package.json": json.dumps(fields)}


@pytest.fixture
def found(tmp_path):
    def found(files, task=""):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return find_test_command(tmp_path, list(files), task)

    return found


@pytest.fixture(params=["/bin/pytest", None])
def runner(request, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: request.param)
    return "pytest" if request.param else "python3"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (package(scripts={"test": "vitest"}), "npm test --silent"),
        (package(scripts={"test": "echo start && jest"}) | {"yarn.lock": ""}, "yarn test"),
        (package(scripts={"test": 'echo "Error: no test specified" && exit 1'}), None),
        (package(dependencies={"test": "1.0.0"}), None),
        (package(scripts=["test"]), None),
        ({"package.json": "{broken"}, None),
        ({"Cargo.toml": ""}, "cargo test --quiet --offline"),
        ({"go.mod": ""}, "go test ./..."),
        ({"Makefile": "all:\ntest: all\n"}, "make test"),
        ({"Makefile": "test := 1\n"}, None),
        ({"contest_a.py": ""}, None),
    ],
)
def test_the_usual_command(found, files, command):
    assert found(files) == command


def test_a_projects_own_environment_comes_first(found):
    assert found({"test_a.py": "", ".venv/bin/pytest": ""}).startswith(".venv/bin/python -m pytest ")


@pytest.mark.parametrize("named", ["test_a.py", "tests/test_a.py", "./tests/test_a.py"])
def test_only_the_test_files_that_the_task_names_are_run(found, runner, named):
    words = shlex.split(found({"tests/test_a.py": "", "tests/test_b.py": ""}, f"{named} fails."))
    assert (words[0], [word for word in words if word.endswith(".py")]) == (runner, ["tests/test_a.py"])


@pytest.mark.parametrize("name", ["--rootdir/test_a.py", "$(touch x)/test_a.py", "a b/test_a.py"])
def test_an_odd_file_name_never_reaches_the_command(found, runner, name):
    assert "test_a.py" not in found({name: ""}, f"fix {name}")


@pytest.mark.parametrize(
    ("task", "command"),
    [
        ("make `pytest -k cart` pass", "pytest -k cart"),
        ("`npm test` is red", "npm test"),
        ("edit `pytest.ini`, add `pytest-cov` and run `make testdata`", None),
        ("`make clean` fails", None),
    ],
)
def test_a_command_quoted_in_the_task(task, command):
    assert named_test_command(task) == command
