"""Streams, deadlines and retries."""
