"""Safe actions."""
