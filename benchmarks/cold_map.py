"""Time a 100×100 map of ε on the CPU in whichever dpscope is on the path. It prints seconds."""

import time

import numpy as np

import dpscope

if __name__ == "__main__":
    rates, noises = np.geomspace(1e-3, 0.1, 100), np.geomspace(0.7, 5, 100)
    shared = {"epochs": 20, "delta": 1e-5, "device": "cpu"}
    dpscope.epsilon_map(sampling_rates=0.5, noise_multipliers=9, **shared)  # Loads what it needs.
    start = time.perf_counter()
    dpscope.epsilon_map(sampling_rates=rates, noise_multipliers=noises, **shared)
    print(time.perf_counter() - start)
