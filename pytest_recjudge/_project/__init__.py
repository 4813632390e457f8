"""Joins the files, the backends and the engine of one project."""
