"""Measurements. This file makes a regular package, so the one that Opacus installs loses."""
