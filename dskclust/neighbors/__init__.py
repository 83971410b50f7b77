"""The search for nearest neighbours, dense and sparse, and shared neighbours."""
