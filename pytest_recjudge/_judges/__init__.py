"""Judges: their backends, limits and cached answers."""
