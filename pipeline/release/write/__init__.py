"""Writing a release, and putting it in place."""
