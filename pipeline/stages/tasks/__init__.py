"""From solids to tasks."""
