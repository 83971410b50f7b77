"""What each saved record holds, written out, and how to make it from an earlier format."""
