"""The `dpscope` command."""
