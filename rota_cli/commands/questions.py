"""`rota questions`"""

from rota_cli.arguments import Commands


def add_command(commands: Commands) -> None:
    pass
