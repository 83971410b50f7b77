"""Choosing the columns that make a document, and converting their values."""
