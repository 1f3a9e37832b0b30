"""The build stages as plain functions: from icon files to a release. Knows no Dagster."""
