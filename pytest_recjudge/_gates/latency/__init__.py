"""`assert_latency`: a judge's speed."""
