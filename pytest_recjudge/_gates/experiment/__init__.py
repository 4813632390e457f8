"""`assert_experiment`: did a treatment meet its goal, and what paid for it?"""
