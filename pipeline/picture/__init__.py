"""What a person sees in pixels: backgrounds, tiles, tones and edges, and the outline that they trace."""
