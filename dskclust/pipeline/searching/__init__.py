"""Finding topics and documents by a query."""
