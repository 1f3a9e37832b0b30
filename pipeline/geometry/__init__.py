"""The filter for outlines, and the solid that an outline makes."""
