"""`assert_no_regression`: did the lists, or their evaluator, get worse since a baseline?"""
