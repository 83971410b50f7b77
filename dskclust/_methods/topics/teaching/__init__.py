"""What a user knows: names, labelled rows and corrections."""
