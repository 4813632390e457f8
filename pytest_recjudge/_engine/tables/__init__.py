"""Runs made straight from tables of truth and of lists. Their users are worked through in parts, as arrays."""
