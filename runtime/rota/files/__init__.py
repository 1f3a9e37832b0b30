"""Safe writing: one writer to a folder, and whole files or folders that take the place of old ones."""
