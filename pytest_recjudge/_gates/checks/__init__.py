"""What the comparing gates measure. Everything here sees arrays, and no request or judgment."""
