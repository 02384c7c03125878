"""Brief: what do I tell the room?"""
