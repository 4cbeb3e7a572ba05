"""Secrets for links and tokens. Only their hashes are stored."""

import hashlib
import secrets


def new_secret() -> tuple[str, str]:
    """The secret, and its hash."""
    secret = secrets.token_urlsafe(32)
    return secret, hashed(secret)


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
