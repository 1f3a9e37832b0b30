"""Proves that a path is shortest. docs/explanations/search.md gives the argument."""

from pipeline.proof.prover import WORK_BUDGET, Proof, prove

__all__ = ["WORK_BUDGET", "Proof", "prove"]
