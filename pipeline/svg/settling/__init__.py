"""What a browser shows once a file has come to rest: the end of its animations, on its root's background."""
