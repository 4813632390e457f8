"""From two sides to a verdict and its words. Nothing here reads a file or asks a judge."""
