"""The silhouette and the shaded view of a mesh at a pose. docs/architecture.md has the method."""
