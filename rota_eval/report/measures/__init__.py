"""What a report measures, apart from how it is shown."""
