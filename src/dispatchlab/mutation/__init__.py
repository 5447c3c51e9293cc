"""Makes mutants of an answer: copies with one small mistake, which its check should refuse."""
