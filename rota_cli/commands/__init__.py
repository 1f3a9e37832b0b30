"""A file for each command of `rota`, with its arguments."""
