"""Finds paths from a pose to success. docs/search.md explains the methods and what they guarantee."""
