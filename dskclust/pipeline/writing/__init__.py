"""Writing the output folder, and tables of documents with their topics."""
