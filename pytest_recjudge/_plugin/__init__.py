"""The pytest side: collection, fixtures and the syrupy extension."""
