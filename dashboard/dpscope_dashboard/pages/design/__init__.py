"""Mechanism design: what is the best mechanism against bounded knowledge?"""
