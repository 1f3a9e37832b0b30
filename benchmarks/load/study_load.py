"""Scripted participants play a study at once, over loopback. Is any move lost, and how long does one take?

    python benchmarks/load/study_load.py [--release DIR] [--participants 20] [--pause 0.25]

Each plays the practice and a whole block with random moves. The server is then killed, and its run is
compared with the moves that it acknowledged. The peer is the bare work of a move, with no server: the rules,
the two pictures as PNG, and a synced line.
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
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from tqdm import tqdm

import rota
from rota.actions import ROTATION_COUNT, action_parts
from rota.episode import Episode
from rota.render.images import to_png
from rota_cli.arguments import add_release_option
from rota_eval.runs.store import read_run

Played = Counter[tuple[str | None, tuple[int, ...]]]


def take_part(url: str, code: str, pause: float, progress: "tqdm[Any]") -> tuple[Played, list[float]]:
    """Play as one participant. Return each scored episode's acknowledged moves, and every move's seconds."""
    draw, latencies = random.Random(code), []
    played: Played = Counter()
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as http:

        def post(path: str, **body: Any) -> Any:
            return http.post(f"/api{path}", json=body | {"participant": code}).raise_for_status().json()

        http.get("/api/hello")
        standing = post("/study/join", code=code)
        while game := (standing := post("/study/begin", index=standing["started"]))["game"]:
            actions: list[int] = []
            while not game["outcome"]:
                time.sleep(draw.uniform(0, 2 * pause))
                action = draw.randrange(ROTATION_COUNT)
                direction, angle = action_parts(action)
                start = time.perf_counter()
                game = post(f"/games/{game['id']}/moves", step=len(actions), direction=direction, angle=angle)
                latencies.append(time.perf_counter() - start)
                actions.append(action)
            if standing["started"] > standing["practice"]:
                played[code, tuple(actions)] += 1
            progress.update()
    return played, latencies


def bare_moves(release: rota.Release, folder: Path, encode: Callable[[Any], object]) -> list[float]:
    """Return the seconds that the work of each move takes with no server. `encode` gets its views."""
    draw, seconds = random.Random(0), []
    with (folder / "peer").open("ab", buffering=0) as file:
        for task_id in release.task_ids("test")[:20]:
            episode = Episode(release[task_id].solid.views, release[task_id].initial_pose)
            while episode.end_reason is None:
                start = time.perf_counter()
                episode.step(draw.randrange(ROTATION_COUNT))
                encode(episode.observation())
                file.write(b"x" * 120)
                os.fsync(file.fileno())
                seconds.append(time.perf_counter() - start)
    return seconds


def main() -> int:
    """Run the study and print its figures. The exit status is 1 if a move was lost or added."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_release_option(parser)
    parser.add_argument("--participants", type=int, default=20, choices=range(1, 101), metavar="1..100")
    parser.add_argument("--pause", type=float, default=0.25, help="mean seconds before each move")
    arguments = parser.parse_args()
    release = rota.load(arguments.release)

    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "run"
        flags = [
            "--release",
            arguments.release,
            "--out",
            out,
            "--study",
            "--player",
            "scripted",
            "--port",
            "0",
        ]
        command = [sys.executable, "-m", "rota_cli", "play", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = re.search(
                    r"http://127\.0\.0\.1:\d+", server.stdout.readline() if server.stdout else ""
                )
                if address is None:
                    return 1
                codes = [f"script-{number}" for number in range(arguments.participants)]
                start = time.perf_counter()
                with tqdm(unit=" episodes", disable=None) as progress, ThreadPoolExecutor(len(codes)) as pool:
                    results = list(
                        pool.map(lambda c: take_part(address[0], c, arguments.pause, progress), codes)
                    )
                elapsed = time.perf_counter() - start
            finally:
                server.kill()
        episodes = read_run(out).episodes
        bare = bare_moves(
            release, Path(scratch), lambda it: (to_png(it["shaded"], 1), to_png(it["current"], 1))
        )
        peer = np.median(bare) * 1000

    acknowledged: Played = sum((played for played, _ in results), Counter())
    stored: Played = Counter((episode.participant, tuple(episode.actions)) for episode in episodes)
    lost, extra = (
        sum(len(actions) for _, actions in difference.elements())
        for difference in (acknowledged - stored, stored - acknowledged)
    )
    latencies = np.concatenate([seconds for _, seconds in results]) * 1000
    median, p95, p99 = np.percentile(latencies, [50, 95, 99])
    coverage = Counter(episode.task_id for episode in episodes).values()
    print(
        f"{len(codes)} scripted participants, {len(latencies)} moves, {len(latencies) / elapsed:.0f} a second"
    )
    print(f"{len(episodes)} episodes stored, {min(coverage)} to {max(coverage)} a task")
    print(f"moves lost: {lost}; stored but never sent: {extra}")
    print(f"latency: median {median:.1f} ms, 95th percentile {p95:.1f} ms, 99th {p99:.1f} ms")
    print(f"bare work of a move: {peer:.1f} ms; the 95th percentile is {p95 / peer:.1f} times that")
    return int(bool(lost or extra))


if __name__ == "__main__":
    sys.exit(main())
