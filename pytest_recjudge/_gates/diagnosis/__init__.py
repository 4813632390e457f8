"""Whose feeds a change hit, for every gate that compares two sides. It describes, and decides no verdict."""
