"""What a mechanism's privacy loss implies: ε, curves, attack risk, leakage and Δ."""
