"""Making the outline: from elements to painted areas on the canvas."""
