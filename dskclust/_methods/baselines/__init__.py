"""k-means and graph bisection."""
