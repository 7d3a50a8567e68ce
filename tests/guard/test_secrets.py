import random
import string

import pytest

from coding_agent.guard.credentials import is_secret_setting
from coding_agent.guard.secrets import is_secret_path

RANDOM = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=64))

SECRET_FILES = """.env~ #.env# .env.swp id_rsa.bak id_ed25519_work server.key.old secrets.prod.yaml secrets.yml.bak
credentials.csv db-credentials.json secrets.properties terraform.tfvars.json terraform.tfstate.1700000000.backup
secrets/db_password.txt secrets/db_password .envs/.production/.django kubeconfig .npmrc.orig passwords.txt"""
OTHER_FILES = """.env.example secrets.sample.yaml id_rsa.pub secrets.py secrets/vault.py secrets/README.md
secrets/Makefile credentials/package.json docs/secrets.md environment.yml keyboard.json tokens.json
secretary.txt main.tf"""


@pytest.mark.parametrize("name", [*SECRET_FILES.split(), ".env copy", "secrets (1).json", "secrets - Copy.yaml"])
def test_a_secret_file_is_known_under_the_names_of_its_copies(name):
    assert is_secret_path(name)


@pytest.mark.parametrize("name", OTHER_FILES.split())
def test_templates_code_and_docs_are_no_secrets(name):
    assert not is_secret_path(name)


@pytest.mark.parametrize(
    "setting, expected",
    [
        ("DB_PASSWORD=1234", True),
        ("SLACK_WEBHOOK_URL=https://example.com/a", True),
        ("STRIPE_KEY=a81f-77c2-9b", True),
        (f"ANYTHING=ghp_{RANDOM}", True),
        ("MAX_TOKENS=512", False),
        ("TOKEN_URL=https://example.com/token", False),
        ("KEY_VAULT_NAME=shop", False),
        ("CACHE_KEY=user:v2", False),
    ],
)
def test_a_setting_is_judged_by_name_and_value(setting, expected):
    assert is_secret_setting(*setting.split("=")) == expected
