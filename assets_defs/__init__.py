"""Dagster's assets, checks and resources, all made from the stage graph in `pipeline`."""
