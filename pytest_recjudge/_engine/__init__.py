"""Judges a plan's requests ahead of those who will ask for them."""
