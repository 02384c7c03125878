"""Lets `python -m dpscope_dashboard` stand in for `dpscope`."""

from dpscope_dashboard.cli import main

if __name__ == "__main__":
    main()
