"""Models as players. `setup`, `addresses` and `estimate` work without Inspect AI; the rest is built on it."""
