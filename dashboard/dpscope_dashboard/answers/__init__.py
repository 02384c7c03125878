"""From a scenario to results and their words, for pages, exports and commands alike."""
