"""What runs stages: their cache, code versions and workers. It knows no stage in particular."""
