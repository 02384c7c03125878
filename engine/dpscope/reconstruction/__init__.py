"""Floors on the error of any attempt to reconstruct a training record."""
