"""Privacy: what is ε, under which assumptions, and what settings reach my target?"""
