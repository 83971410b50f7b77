"""Finding files, opening them and decoding their text."""
