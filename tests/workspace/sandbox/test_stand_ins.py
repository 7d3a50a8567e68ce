"""Nothing that a command makes from a hidden file passes for a copy of the real one."""

import shutil
import sys
import tarfile
import zipfile

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="On macOS a hidden file is missing.")


@pytest.fixture
def shell(shell):
    shell.put("svc/.env", "TOKEN=dummy-5512\n")
    shell.put("svc/api/.env", "TOKEN=dummy-5513\n")
    shell.put("svc/a.py", "x = 1\n").chmod(0o755)
    return shell


@pytest.mark.parametrize(
    "command, made",
    [
        ("cp -r svc svc2", "svc2/.env"),
        ("cp -p svc/.env backup", "backup"),
        ("cp svc/.env .env.staging && echo DEBUG=1 >> .env.staging", ".env.staging"),
        ("gzip -c svc/.env > backup.gz", "backup.gz"),
    ],
)
async def test_a_copy_is_removed_and_named(shell, command, made):
    assert made in (await shell(command)).text and not (shell.root / made).exists()
    assert (shell.root / "svc/.env").read_text() == "TOKEN=dummy-5512\n"


async def test_a_file_with_other_content_is_kept_and_named(shell):
    notes = shell.put("svc/notes.txt", "mine\n")
    assert "placeholder line" in (await shell("cat svc/.env >> svc/notes.txt")).text
    assert notes.read_text().startswith("mine\n")


@pytest.mark.parametrize("option", ["", "z", "j", "J"])
async def test_a_tar_archive_loses_the_stand_ins_and_nothing_else(shell, option):
    if not shutil.which({"": "tar", "z": "gzip", "j": "bzip2", "J": "xz"}[option]):
        pytest.skip("The compressor is not installed.")
    result = await shell(f"ln -s a.py svc/link; tar c{option}f backup svc/.env svc/api svc/a.py svc/link")
    assert "Made without the secret files: backup." in result.text
    with tarfile.open(shell.root / "backup") as archive:
        assert archive.getnames() == ["svc/api", "svc/a.py", "svc/link"]
        assert archive.extractfile("svc/a.py").read() == b"x = 1\n" and archive.getmember("svc/a.py").mode == 0o755


async def test_a_zip_archive_loses_the_stand_ins_and_nothing_else(shell):
    assert "backup.zip" in (await shell(f"{sys.executable} -m zipfile -c backup.zip svc")).text
    with zipfile.ZipFile(shell.root / "backup.zip") as archive:
        assert sorted(archive.namelist()) == ["svc/", "svc/a.py", "svc/api/"] and archive.read("svc/a.py") == b"x = 1\n"


async def test_an_archive_that_cannot_be_read_is_named(shell):
    assert "only a placeholder: backup.7z" in (await shell(r"printf '7z\274\257' > backup.7z")).text


async def test_other_files_cause_no_remark(shell):
    result = await shell(r"tar czf a.tgz svc/a.py; cp svc/a.py b.py; printf 'PK\003\004' > broken; echo BZh > text")
    assert result.text == "[exit code 0]"
