"""The silhouette and the shaded view of a mesh at a pose. docs/explanations/architecture.md says how."""
