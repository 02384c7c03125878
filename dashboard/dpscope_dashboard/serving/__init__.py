"""The server, its background jobs, and what it keeps for each viewer."""
