"""A learner's folder: create, update, progress, reset, export and restore."""
