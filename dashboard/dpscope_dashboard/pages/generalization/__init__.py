"""Generalization: how far can true error exceed training error?"""
