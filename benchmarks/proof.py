"""Prove every reference path of a release shortest, from a cold start, and time that against Open3D.

The time is by the clock and includes compiling, so it needs a quiet machine. Needs the raycast extra.
Example: python benchmarks/proof.py build/release
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from functools import cache, partial

import numpy as np
from measuring import describe_cpu, print_table
from tqdm import tqdm

import rota
from pipeline.proof import WORK_BUDGET, Proof, prove

load_once = cache(rota.load)


def timed_proof(folder: str, task_id: str) -> tuple[Proof, float]:
    """Prove one task, and give the CPU seconds that it took."""
    task, began = load_once(folder)[task_id], time.process_time()
    return prove(task.solid.views, task.initial_pose, task.reference_length), time.process_time() - began


def main() -> int:
    """Print the table, and return 1 if a target is missed."""
    from speed import AUTHORS_POSES, seconds_a_call  # late, so that the workers do not load Open3D

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("release", nargs="?", default="build/release")
    parser.add_argument("--workers", type=int, default=2, metavar="N", help="processes (default: 2)")
    arguments = parser.parse_args()
    release = rota.load(arguments.release)
    with tempfile.TemporaryDirectory() as compiled:
        os.environ["NUMBA_CACHE_DIR"], began = compiled, time.perf_counter()
        with multiprocessing.get_context("spawn").Pool(arguments.workers) as pool:
            results = pool.imap(partial(timed_proof, arguments.release), list(release))
            proofs, seconds = zip(*tqdm(results, "proofs", len(release)), strict=True)
        elapsed = time.perf_counter() - began
        del os.environ["NUMBA_CACHE_DIR"]
    ratio = np.median(seconds_a_call(release, every=64, runs=5)["cast"]) * AUTHORS_POSES / elapsed
    proved, work = sum(proof.status == "proved" for proof in proofs), [proof.work for proof in proofs]
    cold = f"{elapsed:.0f} s, 1/{ratio:.0f} of the peer"
    for task_id, proof in zip(release, proofs, strict=True):
        if proof.status != "proved":
            print(f"{task_id}: {proof}", file=sys.stderr)
    print(describe_cpu(), end="\n\n")
    return print_table(
        [
            ("tasks proved", f"{proved} of {len(proofs)}", "all", proved == len(proofs)),
            (f"all of them, cold, in {arguments.workers} processes", cold, "<= 1/100", ratio >= 100),
            (
                "CPU time a task: median; mean",
                f"{np.median(seconds):.3f} s; {np.mean(seconds):.3f} s",
                "",
                True,
            ),
            (
                "work a task: median; most",
                f"{np.median(work):,.0f}; {max(work):,}",
                f"<= {WORK_BUDGET:,}",
                True,
            ),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
