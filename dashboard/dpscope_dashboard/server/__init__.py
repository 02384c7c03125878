"""The server: its routes, its guard, and the order in which it draws frames."""
