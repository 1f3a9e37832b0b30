"""A release on disk: its format, and its reader."""

from rota.release.reader import Release, load

__all__ = ["Release", "load"]
