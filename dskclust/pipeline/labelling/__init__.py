"""Giving documents their labels, and keeping those: staged, saved, or as a history."""
