"""Eval statistics."""
