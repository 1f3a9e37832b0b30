"""The `rota` command, and the tools that only it runs."""
