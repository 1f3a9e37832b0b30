"""Proofs that a path is shortest. docs/search.md gives the argument, one section for each file here."""

from rota.proof.prover import WORK_BUDGET, Proof, prove

__all__ = ["WORK_BUDGET", "Proof", "prove"]
