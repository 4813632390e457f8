"""Numbers in, numbers out. Nothing here writes prose or changes its arguments."""
