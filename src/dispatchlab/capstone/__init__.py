"""Exports the capstone as a project of its own."""

from dispatchlab.capstone.export import export_project

__all__ = ["export_project"]
