"""From a scenario to the engine's results, in a frame or in the background."""
