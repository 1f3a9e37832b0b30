"""The paper's published results. CREDITS.md says whose they are."""

import csv
from importlib.resources import files

CREDIT = "Ma et al., arXiv 2610.17665"
TEST_TASKS = 100
# The release that has the paper's icons, scrambles and split.
RELEASE_DIGEST = "ce81e2c219e041ccf0baceec758fa661a9ff732483d02fabc3383414b354c745"


def paper_results() -> dict[str, dict[str, float | None]]:
    """Return the metrics of each method, in the paper's order. A figure that it leaves out is None."""
    lines = (
        files("rota_eval.report.measures")
        .joinpath("paper_results.csv")
        .read_text(encoding="utf-8")
        .splitlines()
    )
    return {
        row["method"]: {name: float(text) if text else None for name, text in row.items() if name != "method"}
        for row in csv.DictReader(lines)
    }
