"""The dashboard and the command line. Nothing here is a public Python interface."""
