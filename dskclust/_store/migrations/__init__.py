"""A file for each earlier format, whose `migrate` gives the record of the next format."""
