"""How far true error can exceed training error."""
