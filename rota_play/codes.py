"""Participants' codes."""

import unicodedata
from pathlib import Path

from rota.errors import RotaError
from rota.text import decode_text

_MAX_LENGTH = 64


def clean_code(text: str) -> str:
    """The code as it is stored and shown. Raises ValueError if it cannot be one."""
    code = " ".join(unicodedata.normalize("NFKC", text).split())
    if not (0 < len(code) <= _MAX_LENGTH and code.isprintable()):
        raise ValueError(f"A code has 1 to {_MAX_LENGTH} printable characters.")
    return code


def code_key(code: str) -> str:
    """Phones change the case of what is typed, and that must not make a second participant."""
    return code.casefold()


def read_codes(path: Path) -> list[str]:
    try:
        text = decode_text(path.read_bytes())
    except UnicodeDecodeError:
        raise RotaError(f"{path} is not UTF-8 text. Save it as that, with one code a line.") from None
    codes = []
    for number, line in enumerate(text.splitlines(), 1):
        try:
            if line.strip():
                codes.append(clean_code(line))
        except ValueError as error:
            raise RotaError(f"{path}, line {number}: {error}") from None
    if not codes:
        raise RotaError(f"{path} holds no codes. Write one a line.")
    return codes
