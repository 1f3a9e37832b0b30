"""Players, runs, metrics, reports and the page for human play."""
