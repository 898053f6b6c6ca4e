"""States what the lessons' sentences mean, from their words and not from the conditions in their files."""

from gssl.views.lessons.placeholders import conclude

NEAR = 0.051  # the widest gap that may pass for none


def level(first, second):
    return abs(first - second) <= NEAR


def no_lead(first, second):
    return first <= second + NEAR


def informative(values):
    return values["label informativeness"] > values["label informativeness by chance"]


# By a phrase of each note: what must hold of the numbers f and the control's choice c.
MEANINGS = {
    "is *homophilic*": lambda f, c: f["edge homophily"] > f["edge homophily by chance"],
    "no likelier to share": lambda f, c: no_lead(f["edge homophily"], f["edge homophily by chance"]),
    "is *heterophilic*": lambda f, c: f["edge homophily"] < f["edge homophily by chance"],
    "pure chance": lambda f, c: level(f["adjusted homophily"], f["adjusted homophily by chance"]),
    "a real preference": lambda f, c: f["adjusted homophily"] > f["adjusted homophily by chance"],
    "only two classes possible": lambda f, c: c == "Strict" and informative(f),
    "two classes likelier": lambda f, c: c == "Loose" and informative(f),
    "Without a pattern": lambda f, c: c == "None" and informative(f),
    "loses some of the information": lambda f, c: f["graphmae"] < f["raw"],
    "does no harm": lambda f, c: no_lead(f["raw"], f["graphmae"]),
    "the links that blur": lambda f, c: (
        f["graphmae linked across"] > max(f["graphmae random across"], f["raw linked across"])
    ),
    "before it has learned": lambda f, c: c == "Start" and f["graphmae linked across"] > f["raw linked across"],
    "unlike neighbours further apart": lambda f, c: f["dgmae linked across"] < f["graphmae linked across"],
    "discrepancy loss switched off": lambda f, c: c == "0" and f["dgmae"] > f["graphmae"],
    "It beats the raw": lambda f, c: f["dgmae"] > f["raw"],
    "only matches the raw": lambda f, c: level(f["dgmae"], f["raw"]),
    "falls short of the raw": lambda f, c: f["dgmae"] < f["raw"],
    "finds the node's own kind": lambda f, c: f["simrank share of the node"] > f["neighbour share of the node"],
    "inherits the heterophily": lambda f, c: max(f["pagerank share"], f["neighbour share"]) < f["share by chance"],
    "makes up for them": lambda f, c: (
        f["neighbour share"] < f["share by chance"] and no_lead(f["share by chance"], f["pagerank share"])
    ),
    "same class than PageRank": lambda f, c: f["simrank share"] > f["pagerank share"],
    "add to what its own features say": lambda f, c: f["mixed"] > f["alone"],
    "bring no gain": lambda f, c: no_lead(f["mixed"], f["alone"]),
    "surprise the model more": lambda f, c: f["hardest"] < f["easiest"],
    "The task has grown": lambda f, c: f["masked"] > f["masked at first"],
    "stays at its floor": lambda f, c: f["admitted"] < f["floor"],
    "appears here too": lambda f, c: f["curriculum"] > f["random"],
    "does not appear here": lambda f, c: no_lead(f["curriculum"], f["random"]),
    "average away the noise": lambda f, c: f["grace"] > f["raw"],
    "drown the information": lambda f, c: f["grace"] < f["raw"],
    "wins back some false negatives": lambda f, c: f["same class above η"] > f["different class above η"],
    "no sense of class": lambda f, c: no_lead(f["same class above η"], f["different class above η"]),
    "positives stay within a class": lambda f, c: f["training positives"] > 0.5,
    "positives cross classes": lambda f, c: f["training positives"] < 0.5,
    "both fall below": lambda f, c: max(f["caligcl"], f["grace"]) < f["raw"],
    "both beat": lambda f, c: min(f["caligcl"], f["grace"]) > f["raw"],
    "gains on GRACE": lambda f, c: f["caligcl"] > f["grace"],
    "no clear gain on GRACE": lambda f, c: no_lead(f["caligcl"], f["grace"]),
    "worth learning from": lambda f, c: f["fused signal"] > f["feature signal"],
    "better than guessing": lambda f, c: no_lead(f["fused signal"], f["signal by chance"]),
    "Good pseudo-labels sharpen": lambda f, c: c == "On" and f["hetegcd"] > f["kmeans"],
    "leads even without": lambda f, c: c == "Off" and f["hetegcd"] > f["kmeans"],
    "has no lead": lambda f, c: c == "Off" and no_lead(f["hetegcd"], f["kmeans"]),
    "the simple method wins": lambda f, c: c == "Blind to class" and f["hetegcd"] < f["kmeans"],
    "that reads them wins": lambda f, c: c == "Patterned" and f["hetegcd"] > f["kmeans"],
    "Like neighbours average": lambda f, c: f["smooth alone"] > f["own alone"],
    "Unlike neighbours blur": lambda f, c: f["smooth alone"] < f["own alone"],
    "give a node away": lambda f, c: f["one-step alone"] > f["own alone"],
    "stand in for it": lambda f, c: level(f["mix without smooth"], f["mix validation"]),
}


def check(step, values, choice):
    """Checks all that a step says against these values, and returns its conclusion."""
    conclusion = conclude(step, choice, values)
    first, second = (values[name] for name in step.compare)
    meant = (first > second + 0.01, abs(first - second) <= 0.101, first < second - 0.01)
    assert meant[step.options.index(conclusion.answer)], (step.title, conclusion.answer, values)
    for note in conclusion.notes:
        (holds,) = (holds for phrase, holds in MEANINGS.items() if phrase in note)
        assert holds(values, choice), (step.title, choice, note, values)
    return conclusion
