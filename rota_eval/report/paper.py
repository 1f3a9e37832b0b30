"""The paper's published results. CREDITS.md says whose they are."""

import csv
from importlib.resources import files

CREDIT = "Ma et al., arXiv 2610.17665"
TEST_TASKS = 100


def paper_results() -> dict[str, dict[str, float | None]]:
    """The metrics of each method, in the paper's order; None where it gives no figure."""
    lines = files("rota_eval.report").joinpath("paper_results.csv").read_text(encoding="utf-8").splitlines()
    return {
        row["method"]: {name: float(text) if text else None for name, text in row.items() if name != "method"}
        for row in csv.DictReader(lines)
    }
