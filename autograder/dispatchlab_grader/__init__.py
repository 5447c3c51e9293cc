"""What an instructor uses: an nbgrader course, and a fast, isolated grader for a whole class."""
