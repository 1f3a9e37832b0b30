"""Forwards to `rota.files`, for scripts that began as copies of an earlier example."""

from rota.files.writing import output_folder, write_durably

__all__ = ["output_folder", "write_durably"]
