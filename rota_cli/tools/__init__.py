"""Tools that read a build or a release, and make no task."""
