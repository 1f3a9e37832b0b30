"""The limits of a hosted benchmark, which the server holds and the client keeps to."""

MOST_BYTES = 65_536
MOST_COT_CHARACTERS = 8_000
REQUESTS_A_SECOND = 200
OPEN_REQUESTS = 64
MOST_ENTRIES = 100
