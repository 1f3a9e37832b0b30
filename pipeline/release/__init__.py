"""Writing a release, putting it in place, and verifying it."""
