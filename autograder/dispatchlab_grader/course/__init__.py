"""A course: any nbgrader course folder, its settings, its assignments and the lessons in it."""
