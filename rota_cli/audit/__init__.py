"""The audit of a release: whether it is fit to test on. `rota audit` is its interface."""
