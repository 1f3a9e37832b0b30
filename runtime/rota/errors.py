"""Errors that a user can act on. The command line shows them without a traceback."""


class RotaError(Exception):
    """Bad input or a missing piece. The message names the cause and what to do."""


class ReleaseError(RotaError):
    """A release is missing, damaged or too new."""
