"""Statistics on finished runs. Pure functions."""
