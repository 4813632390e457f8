def sponsored(evidence):
    return (0, "Sponsored.") if evidence["item.attributes"].get("sponsored") else None


def counts(evidence):
    return {"exclamations": evidence["item.title"].count("!")}
