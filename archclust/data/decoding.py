"""Bytes to text."""

import chardet

from archclust.errors import InputError


def decoded(raw: bytes, encoding: str | None) -> tuple[str, str]:
    """Turn bytes into text, and say by which encoding."""
    encoding = encoding or chardet.detect(raw, max_bytes=len(raw))["encoding"]
    if encoding is None:
        raise InputError("This is not text. If it is, give its encoding.")
    try:
        return raw.decode(encoding).removeprefix("\ufeff"), encoding
    except (UnicodeError, LookupError) as error:
        raise InputError(f"This is not {encoding} text ({error}). Give its encoding.") from None
