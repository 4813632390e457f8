"""The constants of the gates' rule. A check's own margin stands in its file."""

#: The default margin, as a share of the scale: 0.05 on a scale of 0 to 2.
MARGIN_OF_SCALE = 0.025
#: Or as a share of the baseline's figure, if that is less. A recall of 0.04 would otherwise be free to halve.
MARGIN_OF_BASELINE = 0.05

#: 'Probably'. At 0.95 a set of a few hundred users lets most worse models through; at 0.5 it blocks many retrains.
PROBABLE = 0.8
#: Two users who fall together do so by chance one time in four. So it takes three to be probable, or to show a flaw.
FEWEST_USERS = 3
#: A figure that loses this share of its scale needs no test. On two or three requests, no test could confirm it.
COLLAPSE = 0.5

#: One request has no spread.
FEWEST_PAIRS = 2
#: A set may grow at will, but fewer pairs than this cannot speak for one that has more than doubled.
ENOUGH_PAIRS = 10
#: A tag with fewer users would only thin out alpha, so it is tested only when it is named.
FEWEST_IN_A_SLICE = 5
#: A verdict on less than this share of the requests is no verdict on the set.
ENOUGH_COMPARED = 0.8
#: New items lack evidence now and then, as old ones did. A net loss above the first share must be chance to pass,
#: and one above the second never does.
EVIDENCE_LOSS = (0.01, 0.1)

#: A part of the set that the gate picks by itself may fall by this many margins. Any small edit is felt more there.
MARGINS_FOR_A_FEW = 4
