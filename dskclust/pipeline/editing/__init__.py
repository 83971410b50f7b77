"""Topics and the changes that a person makes to them. None needs the documents."""
