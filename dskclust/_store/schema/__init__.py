"""What each saved record holds in today's format."""
