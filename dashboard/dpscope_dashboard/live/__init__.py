"""The one live component: views written in Python that follow a slider as it is dragged."""
