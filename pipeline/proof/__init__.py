"""Proves that a path is shortest. docs/search.md gives the argument, and names the file of each step."""

from pipeline.proof.prover import WORK_BUDGET, Proof, prove

__all__ = ["WORK_BUDGET", "Proof", "prove"]
