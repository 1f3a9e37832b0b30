"""Reading what people save, and safe writing: one writer to a folder, and only ever whole files."""
