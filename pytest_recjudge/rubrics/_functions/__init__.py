"""The rules and features of the built-in dimensions."""
