"""Keys in the detail of a trained judge's judgment whose input it was trained on. Such a score measures nothing."""

#: True, where it learnt that input's labels.
TRAINED_ON = "trained_on"
#: The fingerprint of the judge whose score for that input it learnt.
TAUGHT_BY = "taught_by"
