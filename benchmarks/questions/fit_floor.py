"""Fit the network that weighs the floor's flat cues, on questions about train solids, and store it.

Example: python benchmarks/questions/fit_floor.py build/release
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

import rota
from rota.arrays import Floats, Ints
from rota.progress import progress
from rota_eval.questions import flat
from rota_eval.questions.dataset import draw_questions
from rota_eval.questions.kinds import KINDS
from rota_eval.runs.evaluation import Plan

HIDDEN, DECAYS, DIGITS = 12, (0.3, 1, 3, 10), 5


def fit(cues: Floats, right: Ints, decay: float) -> list[Floats]:
    """Maximise the softmax of the right options. The weights that it returns take the cues as they are."""
    mean, spread = cues.mean(axis=(0, 1)), cues.std(axis=(0, 1)) + 1e-2
    rows, wanted = ((cues - mean) / spread).reshape(-1, len(mean)), np.eye(cues.shape[1])[right]

    def layers(weights: Floats) -> tuple[Floats, Floats, Floats]:
        table = weights.reshape(-1, HIDDEN)
        return table[:-2], table[-2], table[-1]

    def loss(weights: Floats) -> tuple[float, Floats]:
        first, bias, second = layers(weights)
        hidden = np.tanh(rows @ first + bias)
        logs = log_softmax((hidden @ second).reshape(wanted.shape), axis=1)
        errors = (np.exp(logs) - wanted).ravel()
        back = np.outer(errors, second) * (1 - hidden**2)
        slope = np.vstack([rows.T @ back, back.sum(axis=0), errors @ hidden]).ravel()
        return decay * weights @ weights / 2 - (logs * wanted).sum(), decay * weights + slope

    start = np.random.default_rng(0).normal(0, 0.05, (len(mean) + 2) * HIDDEN)
    first, bias, second = layers(
        minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 400}).x
    )
    return [first / spread[:, None], bias - (mean / spread) @ first, second]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("release", type=Path)
    parser.add_argument("--count", type=int, default=1800, help="questions of each kind")
    parser.add_argument("--solids", type=int, default=300)
    arguments = parser.parse_args()
    plan = Plan(rota.load(arguments.release), "train", arguments.solids, for_training=True)
    examples, fitted = defaultdict(list), {}
    for it in progress(draw_questions(plan, arguments.count, 1), "questions", arguments.count * len(KINDS)):
        examples[it.kind.name].append(([flat.cues_of(view) for view in it.scene.flat], it.choice.right))
    for kind, pairs in examples.items():
        cues, right = map(np.array, zip(*pairs, strict=True))
        # The questions come solid by solid, so the last fifth is on other solids.
        cut, scores = 4 * len(cues) // 5, {}
        for decay in DECAYS:
            chosen = flat.scores_of(cues[cut:], fit(cues[:cut], right[:cut], decay)).argmax(axis=1)
            scores[decay] = 100 * np.mean(chosen == right[cut:])
        print(kind, ", ".join(f"{score:.1f}% at a decay of {decay}" for decay, score in scores.items()))
        fitted[kind] = [it.round(DIGITS).tolist() for it in fit(cues, right, max(scores, key=scores.get))]
    text = json.dumps(fitted, separators=(",", ":"))
    Path(flat.__file__).with_name(flat.WEIGHTS_FILE).write_text(text + "\n")


if __name__ == "__main__":
    main()
