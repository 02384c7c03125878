"""Choosing settings: solving backwards for one, and sweeping over many."""
