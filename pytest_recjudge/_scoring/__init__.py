"""From judgments to a request's value and a set's figure, and the pairing of two runs."""
