"""Models as players.

`launch`, `estimate`, `setup` and `addresses` work without Inspect AI. The other modules are built on it.
"""
