"""Calling a recommender, and reading what it gives."""
