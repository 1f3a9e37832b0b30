"""Text files that users write."""

import codecs


def decode_text(data: bytes) -> str:
    """UTF-8, or the UTF-16 with a byte order mark that Windows tools save. Raises UnicodeDecodeError."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig")
