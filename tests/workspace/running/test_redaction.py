import os

import pytest

from coding_agent.guard.masks import Secrets, mask_of
from coding_agent.workspace.running.redaction import redact, stored_secrets

RANDOM = "q7Zk2mV9xT4bN8cR1wL5yH3d"


def redacted(text, file):
    secrets = Secrets()
    secrets.add(stored_secrets([file]))
    return redact(text, secrets)


@pytest.mark.parametrize(
    "name, content, secret",
    [
        (".env", "export API_KEY='two words'  # staging", "two words"),
        (".env", "DB_PASSWORD=hunter22\r\n", "hunter22"),
        (".env", "DATABASE_URL=postgres://shop:hunter22@db/shop", "hunter22"),
        (".env", "SMTP_PASSWORD=marmalade", "marmalade"),
        (".env", f"STRIPE={RANDOM}", RANDOM),
        (".env", f"AWS_SECRET=/{RANDOM}", f"/{RANDOM}"),
        ("credentials.json", '{"user": "me", "client_secret": "hunter22"}', "hunter22"),
        (".npmrc", "//example.com/:_authToken=hunter22", "hunter22"),
        (".netrc", "machine example.com login me password hunter22", "hunter22"),
        ("id_rsa", f"-----BEGIN-----\n{RANDOM}\n-----END-----", RANDOM),
    ],
)
def test_the_values_in_a_secret_file_are_blanked(tmp_path, name, content, secret):
    (tmp_path / name).write_text(content)
    assert redacted(f"Error: {secret} was rejected", tmp_path / name) == f"Error: {mask_of(secret)} was rejected"


def test_ordinary_output_is_left_alone(tmp_path):
    (tmp_path / ".env").write_text("PORT=8000\nDB_PASSWORD=postgres\nAUTH_URL=http://localhost:8000\nMODE=staging-2\n")
    (tmp_path / ".env").write_text((tmp_path / ".env").read_text() + "TOKEN_STORAGE=localStorage\n")
    text = "postgres is up at http://localhost:8000 in staging-2\nsrc/env.py:3:KEY = 1\nself.key: localStorage"
    assert redacted(text, tmp_path / ".env") == text


def test_a_password_that_is_also_a_name_in_the_project_is_masked_only_beside_its_own_name(tmp_path):
    (tmp_path / "bookshop").mkdir()
    (tmp_path / ".env").write_text("DB_PASSWORD=bookshop\nMQ_USER=warehouse\nMQ_PASSWORD=warehouse\n")
    text = "from bookshop import warehouse\nDB_PASSWORD=%s"
    assert redacted(text % "bookshop", tmp_path / ".env") == text % mask_of("bookshop")


def test_a_missing_file_a_folder_and_a_pipe_add_nothing(tmp_path):
    os.mkfifo(tmp_path / ".env")
    assert stored_secrets([tmp_path / "gone.env", tmp_path, tmp_path / ".env"]) == stored_secrets([])
