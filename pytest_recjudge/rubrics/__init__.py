"""The built-in dimensions, in the format that users write."""
