"""Reconstruction attacks that really run, to show how far a floor is from what can be done."""
