"""Numbers and sentences for display, and the glossary."""
