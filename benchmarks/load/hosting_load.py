"""Scripted entrants play at once over loopback, and the server is killed half-way. Is a move lost or doubled?

    python benchmarks/load/hosting_load.py [--release DIR] [--entrants 20] [--episodes 8]

Each entrant has all its episodes open at the same time, and makes random moves. The runs are then compared
with the moves that were acknowledged. First, one entrant plays alone. Its peer is the bare work of a move,
with no server: the rules, the panel as PNG, and a synced line.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
from study_load import bare_moves

import rota
from rota.actions import ROTATION_COUNT, action_parts
from rota.progress import progress
from rota.render.images import panel
from rota_cli.arguments import add_release_option
from rota_eval.hosting import messages
from rota_eval.hosting.client import TOKEN_VARIABLE, Client
from rota_eval.hosting.tokens import read_tokens
from rota_eval.runs.hosted import TOKENS_FILE, hosted_runs
from rota_eval.turns import picture_file

MOST_TIMES_THE_BARE_WORK = 3


def start_server(stack: ExitStack, flags: list[object], port: int) -> tuple[subprocess.Popen[str], int]:
    command = [sys.executable, "-m", "rota_cli", "serve", *map(str, flags), "--port", str(port)]
    server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(server.kill)
    address = re.search(r":(\d+)/", server.stdout.readline() if server.stdout else "")
    return server, int(address[1]) if address else sys.exit("The server did not start.")


def play(client: Client, episode: int, seconds: list[float], pause: float = 0) -> tuple[int, ...]:
    """Play an episode to its end, and return the moves that were acknowledged."""
    draw, actions = random.Random(), []
    position = client.ask("start", messages.Position, messages.Start(episode=episode))
    while not position.over:
        time.sleep(pause)
        actions.append(draw.randrange(ROTATION_COUNT))
        direction, angle = action_parts(actions[-1])
        form, start = (
            messages.Rotate(episode=episode, turn=len(actions), direction=direction, angle=angle),
            time.perf_counter(),
        )
        position = client.ask("rotate", messages.Position, form)
        seconds.append(time.perf_counter() - start)
    return tuple(actions)


def main() -> int:
    """Print the figures. The exit status is 1 if a move was lost or doubled, or if a move is too slow."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_release_option(parser)
    parser.add_argument("--entrants", type=int, default=20)
    parser.add_argument("--episodes", type=int, default=8)
    options = parser.parse_args()
    names, episodes = [f"script-{n}" for n in range(options.entrants)], range(1, options.episodes + 1)
    with ExitStack() as stack:
        out = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "hosted"
        flags = [options.release, "--out", out, "--entrant", "alone", *names]
        server, port = start_server(stack, flags, 0)
        clients = {}
        for name, token in read_tokens(out / TOKENS_FILE).items():
            os.environ[TOKEN_VARIABLE] = token
            clients[name] = stack.enter_context(closing(Client(f"http://127.0.0.1:{port}")))

        alone, together = list[float](), list[float]()
        # The pause keeps it under the limit on requests.
        sent = Counter(("alone", play(clients["alone"], it, alone, 0.005)) for it in range(1, 21))
        release = rota.load(options.release)
        bare = np.median(bare_moves(release, out.parent, lambda views: picture_file(panel(views))))

        start = time.perf_counter()
        with ThreadPoolExecutor(len(names) * len(episodes)) as pool:
            games = [
                (name, pool.submit(play, clients[name], it, together)) for name in names for it in episodes
            ]
            while len(together) < 8 * len(games) and not all(game.done() for _, game in games):
                time.sleep(0.01)
            server.kill()
            server.wait()
            killed_at, server = len(together), start_server(stack, flags, port)[0]
            sent.update((name, game.result()) for name, game in progress(games, "episodes"))
        elapsed = time.perf_counter() - start
        server.kill()
        runs = [entry.run for entry in hosted_runs(out)]

    stored = Counter((run.player, tuple(episode.actions)) for run in runs for episode in run.episodes)
    lost, extra = (sum(len(moves) for _, moves in it.elements()) for it in (sent - stored, stored - sent))
    ratio = np.median(alone) / bare
    print(f"{len(names)} scripted entrants, {len(episodes)} episodes each")
    print(f"{len(together):,} moves in {elapsed:.0f} s")
    print(f"killed after {killed_at:,} moves; lost: {lost}; doubled or never sent: {extra}")
    print(f"a move's median time with all at once: {1000 * np.median(together):.0f} ms")
    print(f"alone: {1000 * np.median(alone):.1f} ms, or {ratio:.1f} times the bare {1000 * bare:.1f} ms")
    return int(bool(lost or extra or ratio > MOST_TIMES_THE_BARE_WORK))


if __name__ == "__main__":
    sys.exit(main())
