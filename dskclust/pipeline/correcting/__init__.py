"""Choosing documents for a person to check, and learning from the corrections."""
