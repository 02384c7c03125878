"""The one live component, and the parts from which pages are built."""
