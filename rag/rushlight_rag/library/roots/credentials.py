"""Tells private keys and files of credentials, which nobody means to share by naming their folder."""

import fnmatch
import re
from pathlib import Path

CREDENTIALS_REASON = "It seems to hold a private key or credentials. To index it anyway, upload it."

_NAMES = """
    id_rsa id_dsa id_ecdsa id_ed25519 id_*_sk ssh_host_*_key *.ppk *.p8 *.p12 *.pfx *.jks *.keystore *.keytab
    *.kdb *.kdbx *.keychain *.keychain-db secring.* wallet.dat credentials credentials.json credentials.y*ml
    credentials.toml credentials.ini credentials.xml client_secret*.json secrets.json secrets.y*ml
    secrets.toml secrets.ini .env .env.* *.env .netrc _netrc .pgpass pgpass.conf .npmrc .pypirc htpasswd
    .git-credentials *.htpasswd kubeconfig *.kubeconfig *.tfstate *.tfstate.backup logins.json key4.db
""".split()  # noqa: SIM905
_NAME = re.compile("|".join(map(fnmatch.translate, _NAMES)), re.IGNORECASE)
# Each asks for the secret itself, so that a manual which only speaks of one is still read.
_CONTENTS = [
    re.compile(pattern)
    for pattern in (
        rb"PRIVATE KEY(?: BLOCK)?[- ]{4,5}(?:(?!END )[\s\S]){0,200}?[A-Za-z0-9+/]{40}",
        rb"PuTTY-User-Key-File-\d+: \S+\s+Encryption: ",
        rb"AGE-SECRET-KEY-1[A-Z0-9]{58}",
        rb"aws_secret_access_key ?= ?(?!\S*EXAMPLE)[A-Za-z0-9+/]{40}",
        rb"client-key-data: [A-Za-z0-9+/]{100}",
        # The first lines of what AWS, browsers and password managers export.
        rb"(?i)\A[^\n]{0,200}Access key ID\"?,\"?Secret access key",
        rb"(?i)\A[^\n]{0,200}(?:url|uri)\"?,\"?(?:login_)?username\"?,\"?(?:login_)?password",
    )
]
HEAD_BYTES = 256 * 1024


def holds_credentials(path: str) -> bool:
    """A file that cannot be read is judged by its name. The reader meets the same error, and reports it."""
    try:
        with Path(path).open("rb") as stream:
            head = stream.read(HEAD_BYTES)
    except OSError:
        head = b""
    return are_credentials(Path(path).name, head)


def are_credentials(name: str, head: bytes) -> bool:
    return bool(_NAME.match(name)) or any(pattern.search(head) for pattern in _CONTENTS)
