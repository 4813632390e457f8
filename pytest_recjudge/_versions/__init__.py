"""The one place that knows how a version lies on disk."""
