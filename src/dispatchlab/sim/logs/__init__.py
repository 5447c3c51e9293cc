"""Readers for the logs that people keep of their agents, whatever wrote them."""
