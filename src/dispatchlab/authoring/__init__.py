"""Builds a lesson's notebooks from its text, and proves its checks. Ours are built this way too."""
