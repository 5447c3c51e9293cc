"""Lesson 6: workflow fixtures, the journal and recordings."""
