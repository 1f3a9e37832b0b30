"""Runs: playing one, storing it, and its metrics."""
