"""Lesson 3: testing each tool by itself, and reviewing what the model sees of it."""
