"""The tables of a description, as plain columns."""
