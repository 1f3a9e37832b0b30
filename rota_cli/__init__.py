"""The `rota` command: argument handling only."""
