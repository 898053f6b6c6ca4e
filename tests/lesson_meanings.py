"""States what the lessons' sentences mean, from their words and not from the conditions in their files."""

NEAR = 0.051  # the widest gap that may pass for none


def level(first, second):
    return abs(first - second) <= NEAR


def no_lead(first, second):
    return first <= second + NEAR


def informative(facts):
    return facts["label_informativeness"] > facts["label_informativeness by chance"]


# By a phrase of each note: what must hold of the facts f and the control's choice c.
MEANINGS = {
    "is *homophilic*": lambda f, c: f["edge"] > f["edge by chance"],
    "no likelier to share": lambda f, c: no_lead(f["edge"], f["edge by chance"]),
    "is *heterophilic*": lambda f, c: f["edge"] < f["edge by chance"],
    "pure chance": lambda f, c: level(f["adjusted"], f["adjusted by chance"]),
    "a real preference": lambda f, c: f["adjusted"] > f["adjusted by chance"],
    "only two classes possible": lambda f, c: c == "Strict" and informative(f),
    "two classes likelier": lambda f, c: c == "Loose" and informative(f),
    "Without a pattern": lambda f, c: c == "None" and informative(f),
    "loses some of the information": lambda f, c: f["graphmae"] < f["raw"],
    "does no harm": lambda f, c: no_lead(f["raw"], f["graphmae"]),
    "the links that blur": lambda f, c: f["graphmae linked"] > max(f["graphmae random"], f["raw linked"]),
    "before it has learned": lambda f, c: c == "Start" and f["graphmae linked"] > f["raw linked"],
    "unlike neighbours further apart": lambda f, c: f["dgmae linked"] < f["graphmae linked"],
    "discrepancy loss switched off": lambda f, c: c == "0" and f["dgmae"] > f["graphmae"],
    "It beats the raw": lambda f, c: f["dgmae"] > f["raw"],
    "only matches the raw": lambda f, c: level(f["dgmae"], f["raw"]),
    "falls short of the raw": lambda f, c: f["dgmae"] < f["raw"],
    "finds the node's own kind": lambda f, c: f["simrank"] > f["adjacency"],
    "inherits the heterophily": lambda f, c: max(f["pagerank"], f["adjacency"]) < f["chance"],
    "makes up for them": lambda f, c: f["adjacency"] < f["chance"] and no_lead(f["chance"], f["pagerank"]),
    "same class than PageRank": lambda f, c: f["simrank"] > f["pagerank"],
    "add to what its own features say": lambda f, c: f["mixed"] > f["alone"],
    "bring no gain": lambda f, c: no_lead(f["mixed"], f["alone"]),
    "surprise the model more": lambda f, c: f["hardest"] < f["easiest"],
    "The task has grown": lambda f, c: f["masked"] > f["masked at first"],
    "stays at its floor": lambda f, c: f["admitted"] < f["floor"],
    "appears here too": lambda f, c: f["curriculum"] > f["random"],
    "does not appear here": lambda f, c: no_lead(f["curriculum"], f["random"]),
    "average away the noise": lambda f, c: f["grace"] > f["raw"],
    "drown the information": lambda f, c: f["grace"] < f["raw"],
    "wins back some false negatives": lambda f, c: f["same class"] > f["different class"],
    "no sense of class": lambda f, c: no_lead(f["same class"], f["different class"]),
    "positives stay within a class": lambda f, c: f["training same class"] > f["training different class"],
    "positives cross classes": lambda f, c: f["training same class"] < f["training different class"],
    "both fall below": lambda f, c: max(f["caligcl"], f["grace"]) < f["raw"],
    "both beat": lambda f, c: min(f["caligcl"], f["grace"]) > f["raw"],
    "gains on GRACE": lambda f, c: f["caligcl"] > f["grace"],
    "no clear gain on GRACE": lambda f, c: no_lead(f["caligcl"], f["grace"]),
    "worth learning from": lambda f, c: f["both, fused"] > f["features"],
    "better than guessing": lambda f, c: no_lead(f["both, fused"], f["chance"]),
    "Good pseudo-labels sharpen": lambda f, c: c == "On" and f["hetegcd"] > f["kmeans"],
    "leads even without": lambda f, c: c == "Off" and f["hetegcd"] > f["kmeans"],
    "has no lead": lambda f, c: c == "Off" and no_lead(f["hetegcd"], f["kmeans"]),
    "the simple method wins": lambda f, c: c == "Blind to class" and f["hetegcd"] < f["kmeans"],
    "that reads them wins": lambda f, c: c == "Patterned" and f["hetegcd"] > f["kmeans"],
}


def check(step, facts, choice):
    """Checks all that a step says against these facts, and returns its conclusion."""
    conclusion = step.conclude(facts, choice)
    first, second = (facts[name] for name in step.compare)
    meant = (first > second + 0.01, abs(first - second) <= 0.101, first < second - 0.01)
    assert meant[step.options.index(conclusion.answer)], (step.title, conclusion.answer, facts)
    for note in conclusion.notes:
        (holds,) = (holds for phrase, holds in MEANINGS.items() if phrase in note)
        assert holds(facts, choice), (step.title, choice, note, facts)
    return conclusion
