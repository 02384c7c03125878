"""Explore: what does this run protect, at a glance?"""
