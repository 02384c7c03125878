"""Lets `python -m dpscope_dashboard` stand in for `dpscope`."""

from dpscope_dashboard.commands.main import main

if __name__ == "__main__":
    main()
