"""Each icon's author and licence, from credits.csv."""
