"""The stage that stores marks: in nbgrader's gradebook and folders, and in our own records."""
