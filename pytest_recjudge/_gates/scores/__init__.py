"""`assert_scores`: floors that a request or a set must hold."""
