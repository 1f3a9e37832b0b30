"""Checking a release from its files alone."""
