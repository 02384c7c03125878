"""The pages. Each only arranges a live view and the text around it."""
