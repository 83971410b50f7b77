"""Documents in blocks of bounded size, in memory or in the work folder."""
