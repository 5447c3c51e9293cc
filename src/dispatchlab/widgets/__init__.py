"""Views of a transcript or a report. Each has a live, a static and a plain form."""
