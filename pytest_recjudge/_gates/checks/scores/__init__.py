"""Checks of a dimension's scores. Each file here is one, and `of_scores` puts them together."""
