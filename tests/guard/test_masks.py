import base64
import random
import string

import pytest

from coding_agent.guard.masks import MASK, Secrets, mask_of

RANDOM = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=40))
KEY_LINES = [base64.b64encode(random.Random(n).randbytes(48 if n < 3 else 20)).decode() for n in range(4)]

FORMATS = [
    'SECRET_KEY = "%s"',
    '  "apiKey": "%s",',
    '{\\"password\\": \\"%s\\"}',
    "    password: %s",
    "password: |\n  %s\n",
    "spring.datasource.password=%s",
    "-DB_PASSWORD=%s",
    "Authorization: Bearer %s",
    "postgres://shop:%s@db/shop",
    "Server=db;User Id=shop;Password=%s;",
    "define('DB_PASSWORD', '%s');",
    "<password>%s</password>",
    '<add key="ApiKey" value="%s" />',
    "<key>API_KEY</key>\n  <string>%s</string>",
    "- name: API_KEY\n  value: %s",
    '{"name": "API_KEY",\n "value": "%s"}',
    'variable "db_password" {\n  default = "%s"\n}',
    "ENV API_KEY %s",
    "requirepass %s",
    "psql --password %s -h db",
    'os.getenv("DB_PASSWORD", "%s")',
    'process.env.API_TOKEN || "%s"',
    "${DB_PASSWORD:-%s}",
    'const DB_PASSWORD: &str = "%s";',
    '#define WIFI_PASS "%s"',
    "CREATE USER shop IDENTIFIED BY '%s';",
    "| password | %s |",
]


@pytest.mark.parametrize("value", [RANDOM, "Sommer2024!"])
@pytest.mark.parametrize("form", FORMATS)
def test_a_value_under_a_secret_name_is_masked_and_comes_back(form, value):
    secrets, text = Secrets(), form % value
    assert secrets.mask(text) == form % mask_of(value)
    assert secrets.unmask(form % mask_of(value), text) == text


@pytest.mark.parametrize(
    "text", [f"Client('ghp_{RANDOM}')", f'"-----BEGIN PRIVATE KEY-----\\n{RANDOM}\\n-----END PRIVATE KEY-----\\n"']
)
def test_a_key_is_known_by_its_shape(text):
    assert RANDOM[:8] not in Secrets().mask(text)


@pytest.mark.parametrize("before", ["", "12: ", "    12\t", "keys/deploy:12:", "+"])
def test_the_lines_of_a_private_key_are_masked_without_its_first(before):
    lines = [*KEY_LINES[1:], "-----END RSA PRIVATE KEY-----"]
    masked = Secrets().mask("".join(f"{before}{line}\n" for line in lines))
    assert masked.count("\n") == len(lines) and not any(line in masked for line in KEY_LINES)


@pytest.mark.parametrize(
    "line",
    [
        'API_KEY = os.environ["OPENAI_API_KEY"]',
        'token = "your-token-goes-here"',
        "password = make_password_hash_v2(raw)",
        "login(user, password=password1, token=self.token42)",
        "password: str = Field(min_length=12)",
        'fields = ["username", "password", "address12"]',
        "password = user_pw_01",
        "private_key: Ed25519PrivateKey | Ed448PrivateKey",
        "For large files, pass force_zip64 too.",
        '"password": "Contraseña",',
        'PASSWORD = "password"',
        'RESET_PASSWORD = "Reset your password"',
        'PASSWORD_HASHER = "argon2"',
        "isinstance(key, (Ed25519PrivateKey, MLDSA44Ed25519PublicKey))",
        'Token: "#ABB2BF",',
        f'sha256 = "{RANDOM}"',
        f"-----BEGIN CERTIFICATE-----\n{KEY_LINES[0]}\n-----END CERTIFICATE-----",
        'class="sk-fading-circle-spinner-large"',
        "postgres://user:password@localhost/db",
        'TOKEN_URL = "https://a1b2c3.example.com/oauth2/v1"',
        'secret: "${{ secrets.DEPLOY_K3Y_2 }}"',
    ],
)
def test_ordinary_code_is_not_masked(line):
    assert Secrets().mask(line) == line


def test_a_known_value_is_masked_anywhere_even_if_it_is_cut_short():
    secrets = Secrets()
    secrets.scan(f'PASSWORD = "Sommer2024!"\nTOKEN = "{RANDOM}"', "settings.py")
    assert MASK.sub("_", secrets.mask(f"failed with Sommer2024! and {RANDOM[:20]}...")) == "failed with _ and _..."


@pytest.mark.parametrize("path, line", [("a.py", 'password = "%s"'), ("a.yml", "password: %s"), ("", "PASSWORD=%s")])
def test_a_password_that_is_a_plain_word_is_masked_only_beside_its_name(path, line):
    secrets, text = Secrets(), f"{line % 'marmalade'}\nimport marmalade"
    secrets.scan(text, path)
    assert secrets.mask(text) == f"{line % mask_of('marmalade')}\nimport marmalade"


@pytest.mark.parametrize("path", ["tests/login.py", "src/login.test.ts", "examples/a.py", ".env.example"])
def test_a_password_in_a_test_is_made_up_unless_the_project_uses_it_too(path):
    secrets, text = Secrets(), 'password = "Sommer2024!"'
    secrets.scan(text, path)
    assert secrets.mask(text) == text
    secrets.scan(text, "settings.py")
    assert "Sommer" not in secrets.mask(text)


def test_masking_twice_changes_nothing_more():
    secrets = Secrets()
    once = secrets.mask(f'password = "Sommer2024!"\nDB_PASSWORD={RANDOM}\npostgres://shop:plum@db')
    assert secrets.mask(once) == once and len(set(MASK.findall(once))) == 3
    old_masks = 'password = "[secret-1a2b3c]" and [secret-4d5e6f] a1b2c3d4e5f6g7'
    assert secrets.mask(old_masks) == old_masks
