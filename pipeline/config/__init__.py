"""What a user can ask of a build, and the way from that to the settings that stages name."""
