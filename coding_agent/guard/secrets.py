"""Which files hold secrets, told by their names alone."""

import re

_SECRET_NAME = re.compile(
    r"""
      \.env ([._-].*)? | .+\.env | \.envrc | \.dev\.vars
    | .+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate|tfstate\.backup)
    | id_(rsa|dsa|ecdsa|ed25519)(_\w+)?
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|my\.cnf|s3cfg|secrets?)
    | \.(\w+_)?history
    | \.?(secrets?|credentials|client_secret.*|service[-_]?account.*key)\.(json|ya?ml|toml|ini|txt)
    | service[-_]?account\.json
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_TEMPLATE = re.compile(r"(^|[._-])(example|sample|template|tmpl|dist|defaults|schema)(\.|$)", re.IGNORECASE)

SECRET_FOLDERS = (".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store", ".secrets")

# Logins that tools keep under names which would be harmless anywhere but in the home folder.
HOME_SECRETS = (
    ".cache/huggingface/token",
    ".cache/huggingface/stored_tokens",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".config/coding-agent",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/rclone",
    ".docker/config.json",
    ".gem/credentials",
    ".gradle/gradle.properties",
    ".local/share/coding-agent",
    ".local/share/keyrings",
    ".local/share/uv/credentials",
    ".m2/settings.xml",
    ".m2/settings-security.xml",
    ".mozilla",
    "Library/Keychains",
)

# A remote's address in git's config may hold a token.
_SECRET_PLACE = re.compile(
    rf"/({'|'.join(map(re.escape, SECRET_FOLDERS))})(/|$)|/\.git/(modules/.+/)?config$", re.IGNORECASE
)


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.fullmatch(name) is not None and _TEMPLATE.search(name) is None


def is_secret_path(path: str) -> bool:
    return is_secret_name(path.rpartition("/")[2]) or _SECRET_PLACE.search(f"/{path}") is not None
