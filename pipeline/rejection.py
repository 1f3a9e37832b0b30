"""Why an icon makes no task."""


class Rejection(Exception):
    """One icon cannot go on. It becomes a row of rejects.parquet and never stops the build."""

    def __init__(self, reason: str, detail: str) -> None:
        """`reason` is a snake_case code to count by; `detail` is a sentence for the icon's owner."""
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return self.detail
