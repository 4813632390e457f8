"""Several candidates against one baseline, each by the regression gate."""
