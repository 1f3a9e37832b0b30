"""Judging an outline against resvg's picture of the file."""
