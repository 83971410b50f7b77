"""What differs between languages: function words, negations, and the forms of a word."""
