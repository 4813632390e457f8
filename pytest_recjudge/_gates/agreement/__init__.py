"""`assert_kappa` and `assert_judges_agree`: a judge against labels, and against another judge."""
