"""What the gates that compare two sides test: scores, their order and finer values, harm to a few, and facts."""
