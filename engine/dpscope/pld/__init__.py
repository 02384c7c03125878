"""Privacy-loss distributions: pairs, discretising and composing. It knows no mechanism."""
