"""Compare: which of two mechanisms is safer?"""
