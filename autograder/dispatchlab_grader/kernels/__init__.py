"""Runs one notebook in a confined kernel."""
