"""`rota dev`"""

import argparse

from pipeline.config.settings import settings_of
from pipeline.graph import GRAPH
from rota.errors import RotaError
from rota_cli.arguments import add_server_options, set_up
from rota_cli.commands.build import add_build_options, build_options
from rota_eval.play.listening import address_of, listen, notices, open_browser


def add_options(parser: argparse.ArgumentParser) -> None:
    examples = [
        "rota dev                                            # the published release",
        "rota dev --icons my-icons/ --seed random --out v1   # what `rota build` makes of these options",
    ]
    set_up(parser, examples, run)
    add_server_options(parser, 3000)
    add_build_options(parser)


def run(arguments: argparse.Namespace) -> None:
    # As a default, it would let any click give a release up, and draw a new seed each time.
    options = build_options(arguments) | {"replace": None}
    settings = settings_of(GRAPH, options)
    if absent := [path for path in settings["icon_paths"] if not path.exists()]:
        raise RotaError(f"--icons: there is no {absent[0]}.")
    with listen(arguments.host, arguments.port) as listener:
        port, address, lines = listener.getsockname()[1], address_of(listener), notices(listener)
    try:
        settings["destination"].check_recipe(settings["recipe"])
    except RotaError as error:  # the history is still worth a look, and the Launchpad can change an option
        print(f"The buttons will refuse these options: {error}")
    if arguments.replace:
        print("--replace is no default of the buttons. For one run, set `replace: true` in the Launchpad.")
    print(f"Starting Dagster. Its buttons work on the release in {settings['folder']}.", flush=True)

    def announce() -> None:
        print(f"Dagster: {address}asset-groups", *lines, sep="\n", flush=True)
        if not arguments.no_browser:
            open_browser(f"{address}asset-groups")

    from assets_defs.server import serve  # only now, so that --help and errors need not wait for Dagster

    serve(options, arguments.host, port, announce)
