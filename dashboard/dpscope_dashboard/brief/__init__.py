"""A brief: up to three scenarios in plain words, for the page and for every export alike."""
