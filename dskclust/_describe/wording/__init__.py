"""The words for a topic: its phrases, its keywords and its name."""
