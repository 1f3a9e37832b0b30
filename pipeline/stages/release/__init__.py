"""From solved tasks to a release."""
