"""Scripted fakes."""
