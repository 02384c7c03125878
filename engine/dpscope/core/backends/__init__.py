"""What lets one piece of code serve a single query on NumPy and a stack of them on torch."""
