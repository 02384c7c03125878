"""The seeded simulations behind the Learn page. They are for teaching, and release no real data."""
