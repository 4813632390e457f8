"""The assertions. Each ends in one recorded gate, and none needs pytest."""
