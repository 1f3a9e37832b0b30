"""The Gymnasium envs: how their episodes start, and what they show."""
