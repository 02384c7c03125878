"""Results in words, rounded to their safe side."""
