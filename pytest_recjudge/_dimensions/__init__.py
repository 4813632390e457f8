"""What a dimension is, and a rubric as one."""
