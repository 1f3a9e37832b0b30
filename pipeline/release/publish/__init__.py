"""The copy of a release that is handed over."""
