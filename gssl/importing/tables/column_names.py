"""These patterns match the names that people give to columns. Test a name against one with `is_named`."""

import re

MOST_HEADINGS = 200  # only this many cells are looked at, since a row may have millions
_END = r"(node|vertex)?(id|name|index|idx)?"
_NODE = r"(node|vertex|id|nodeid|user|userid|numericid|protein|gene|v|n)"
SOURCE = rf"(source|src|from|start|head|origin|sender|citing){_END}|{_NODE}(1|a|from)"
TARGET = rf"(target|tgt|trg|dst|dest|destination|to|end|tail|receiver|recipient|cited){_END}|{_NODE}(2|b|to)"
ROW_NUMBER = r"unnamed\d*|index|idx|row"
NOT_AN_END = (
    rf"{ROW_NUMBER}|(edge)?(id|key|weights?|type|label)|w|value|count|score|rating|sign|cost|distance|length|strength"
    r"|amount|relation|time|timestamp|date|year"
)
# Words that tell the two ends of an edge apart without making them two kinds of node.
ROLE = (
    rf"({SOURCE}|{TARGET}|left|right|first|second|one|two|other|parent|child|friend|follow(er|ee|ed|ing|s)|neighbou?r"
    r"|ego|alter|contact|peer|partner|manager|boss|supervisor|pre|post|prev(ious)?|next|predecessor|successor|winner"
    r"|loser|payer|payee|rater|ratee|subject|object|sink|orig|arrival|departure|reference|ref|regulator|bait|prey"
    r"|upstream|downstream|input|output|out|von|nach|quelle|ziel|origen|destino|cible)s?"
)
ID_WORD = r"ids?|idx|index|key|num(ber)?|code|name|nodes?|vertex|col(umn)?|unnamed"
# Objects in which GEXF, GML and JSON keep how a node is drawn.
DRAWING = r"viz|graphics|labelgraphics|position|renderedposition|layout|style"
ID = r"(node|vertex|new|user|paper)?(id|name)|node|vertex|key"
LABEL = r"(node|class|true|ml)?(labels?|class|classes|target)(id|name)?|y|groundtruth"
LIKELY_LABEL = r"category|group|community|cluster|type|value|club|subject|topic|gt"
OUTCOME = r"(fraud|spam|bot|fake|churn|default|illicit|malicious|anomal|outlier|outcome|flag)[a-z]*"
TOTAL = r"(grand)?total|sum"
CODE = r".*(phone|fax|zip|postcode|postalcode|iban|isbn).*|tel|mobile"
SPLIT = r"(data)?split"
MASKS = {"train": r"(is)?train(mask)?", "validation": r"(is)?val(id|idation)?(mask)?", "test": r"(is)?test(mask)?"}
# The patterns from here to `NOT_TEXT` are for one word of a name. Test a name against them with `has_word`.
PAYMENT = r"amount|amt|betrag|montant|importe|monto"
WEIGHTS = (  # the most telling first
    r"weights?|wt|wgt|gewicht|peso|poids",
    rf"{PAYMENT}|value|strength",
    r"count|cnt|freq(uency)?|ratings?|stars|score|similarity|sim|correlation|corr|confidence|prob(ability)?|volume"
    r"|quantity|qty|total|sum|flow|capacity|intensity|duration|times|num|n|w",
)
TIME = r"time|timestamp|ts|t|datetime|date|year|month|week|day|hour|epoch|step|created|updated|at|since|start|end|when"
DISTANCE = r"dist(ance)?|length|cost|km|miles|latency|delay|rank"
EDGE_CODE = r"s?u?id|key|index|idx|type|kind|label|class|category|relation|code|sign|flag|is|port|layer|no|nr|fraud"
TEXT = (
    r"text|texts|title|abstract|description|desc|bio|biography|about|profile|summary|content|body|comments?|reviews?"
    r"|notes?|message|tweets?|posts?|caption|headline|keywords|tags|words|plot|overview"
)
NOT_TEXT = r"id|uuid|(first|last|full|sur|user|nick)?names?|e?mail|url|link|path|address|street|phone|date|time"
ANY = "|".join([SOURCE, TARGET, NOT_AN_END, ID, LABEL, LIKELY_LABEL, SPLIT])


def is_named(name: str, pattern: str) -> bool:
    """Returns whether a name matches the whole pattern, ignoring case, spaces and punctuation."""
    return re.fullmatch(pattern, re.sub(r"[\W_]", "", name.lower())) is not None


def words_in(name: str) -> list[str]:
    """Returns the words of a name such as `movieId` or `target_movie`, in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def has_word(name: str, pattern: str) -> bool:
    """Returns whether one of a name's words matches the whole pattern."""
    return any(re.fullmatch(pattern, word) for word in words_in(name))


def is_heading(cell: str, pattern: str = ANY) -> bool:
    """Returns whether a cell is a familiar column name. Short ones such as `y` and `v1` are as likely to be data."""
    return is_named(cell, pattern) and not is_named(cell, r"\w[12ab]?")


def is_outcome(name: str) -> bool:
    """Returns whether a name is like `churned`, `is_active` or `isFraud`."""
    return is_named(name, OUTCOME) or re.match(r"(?i:is)([\W_]|[A-Z][a-z])", name) is not None


def names_both_ends(cells: list[str]) -> bool:
    """Returns whether a row has a heading for the source and one for the target."""
    return all(any(is_heading(cell, end) for cell in cells[:MOST_HEADINGS]) for end in (SOURCE, TARGET))
