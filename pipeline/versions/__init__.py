"""What a build takes from other releases: the one that it extends, avoids, resembles or makes again."""
