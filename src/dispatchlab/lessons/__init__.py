"""Lessons and their notebooks: where they are, what their cells mean, and how to repair them."""
