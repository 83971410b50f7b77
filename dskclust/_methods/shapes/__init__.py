"""The Euclidean mode: clusters of any shape."""
