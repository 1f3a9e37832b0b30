"""From icons to solids that match them."""
