"""The searches for a path from the start of a task to its target."""
