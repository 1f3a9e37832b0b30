"""Free play, the gallery and replays."""
