"""The lessons as notebooks: where they are, what their cells mean, and how they are built."""
