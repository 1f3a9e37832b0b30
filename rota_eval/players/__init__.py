"""The players that need no model, and the loading of a user's own."""
