"""Judges and stores: the parts that talk to something outside."""
