"""Dimensions that code computes."""
