"""What compiled loops are written with: numba, vector instructions and flat tables."""
