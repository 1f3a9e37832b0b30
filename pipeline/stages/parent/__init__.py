"""The release that a build extends."""
