"""Leakage about one record, against an adversary whose knowledge is bounded."""
