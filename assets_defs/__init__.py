"""Thin Dagster assets, checks and resources over the stages in `pipeline`."""
