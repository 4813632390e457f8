"""Teaching a small judge: its examples, its test on held-out ones, and what to label next."""
