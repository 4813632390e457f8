"""A stand-in for the judge of the two judged tasks. A caption is its points: '5 猫; 2 沙发'."""

import json


def evidence(call):
    named = (line.partition(": ") for line in call.evidence.splitlines()[1:-1])
    return {name: json.loads(value) for name, _, value in named}


def step(call):
    shown = evidence(call)
    return "extract" if "caption" in shown else "rec_reason" if "reference" in shown else "match"


def careful(call):
    """Points match where they begin alike, and reasoning scores the number that it ends in."""
    shown = evidence(call)
    if step(call) == "rec_reason":
        return int(shown["generated"].split()[-1])
    if step(call) == "extract":
        parts = [part.split() for part in shown["caption"].split(";")]
        return {"points": [{"text": text, "weight": int(weight)} for weight, text in parts]}
    true, generated = ({name: p["text"][0] for name, p in shown.items() if name[0] == side} for side in "TG")
    matches = [{"true": t, "generated": g} for t in true for g in generated if true[t] == generated[g]]
    return {
        "matches": matches,
        "unmatched_true": [t for t in true if true[t] not in generated.values()],
        "unmatched_generated": [g for g in generated if generated[g] not in true.values()],
    }


def harsh(call):
    """It scores one lower, and never matches the first true point."""
    reply = careful(call)
    if step(call) == "rec_reason":
        return max(1, reply - 1)
    if step(call) == "match" and reply["matches"] and reply["matches"][0]["true"] == "T1":
        dropped = reply["matches"].pop(0)
        reply["unmatched_true"].append(dropped["true"])
        reply["unmatched_generated"].append(dropped["generated"])
    return reply


def by_model(call):
    return harsh(call) if call.body["model"] == "harsh" else careful(call)
