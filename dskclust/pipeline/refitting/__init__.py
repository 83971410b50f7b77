"""A full fit that starts from an earlier result, whose topics keep their ids and names."""
