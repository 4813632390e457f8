"""A judge that `recjudge train` made: a linear head on an encoder's vectors, and perhaps a tuned cross-encoder."""
