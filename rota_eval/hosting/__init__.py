"""`rota serve` scores entrants on a test split that they never receive, and `rota eval --server` enters."""
