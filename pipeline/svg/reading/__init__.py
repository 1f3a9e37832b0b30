"""Reading the file: its XML, styles, values and references."""
