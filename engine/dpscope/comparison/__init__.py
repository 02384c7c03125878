"""Comparisons between mechanisms."""
