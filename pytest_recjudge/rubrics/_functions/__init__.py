"""The rules and features of the built-in dimensions. Users' copies of a rubric name these paths, so they never move."""

#: What stands for each function in an evaluator's fingerprint, in place of its source. Change a value only when the
#: function gives other results: every user's baseline then has a changed evaluator.
VERSIONS = {
    f"{__name__}.diversity:rule": "81e07ba3753e378b",
    f"{__name__}.diversity:features": "25e737fc1e2ccc68",
    f"{__name__}.freshness:rule": "9d8ddf74a4608b91",
    f"{__name__}.freshness:features": "20fcfdbb24101fa7",
    f"{__name__}.novelty:rule": "099d437c62bfcad2",
    f"{__name__}.novelty:features": "bb1abdd6395274dc",
}
