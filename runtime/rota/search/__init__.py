"""Finds paths from a pose to success. docs/explanations/search.md explains the methods."""
