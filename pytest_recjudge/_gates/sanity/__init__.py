"""`assert_judge_sane`: a judge against changes whose right effect is known."""
