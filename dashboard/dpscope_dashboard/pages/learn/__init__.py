"""Learn: how does each idea work?"""
