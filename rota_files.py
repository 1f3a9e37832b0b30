"""Forwards to `rota.files`, for scripts that began as copies of an earlier example."""

from rota.files.locks import FolderBusy, is_vacant, own_folder, wait_for_folder

__all__ = ["FolderBusy", "is_vacant", "own_folder", "wait_for_folder"]
