"""Reconstruction: how much of a record can be recovered?"""
