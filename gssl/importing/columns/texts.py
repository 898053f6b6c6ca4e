"""This module tells free text from ids, names and categories, and turns it into TF-IDF features."""

import re
import unicodedata
from collections import Counter
from functools import cache

import numpy as np
from scipy import sparse

from gssl.data.checks import MOST_CLASSES
from gssl.importing.log import ImportLog
from gssl.importing.tables import column_names
from gssl.importing.tables.column import Column
from gssl.importing.tables.column_names import has_word, is_named

MOST_WORDS = 10_000  # of one column: the commonest
# Among this many texts, a word that only one of them has is left out.
MANY_TEXTS = 100
SAMPLE_CELLS, SAMPLE_CHARACTERS = 500, 1000
# Mean numbers of words in a cell: of a phrase, of a long name, and of a long category.
PHRASE, LONG_NAME, LONG_CATEGORY = 2.5, 4, 6
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff"


@cache
def _word_pattern() -> re.Pattern[str]:
    # Python's \w lacks the combining marks, with which many scripts write their vowels.
    marks = "".join(filter(lambda mark: unicodedata.category(mark)[0] == "M", map(chr, range(0x300, 0x2000))))
    letter = rf"[^\W_{UNSPACED}]"
    return re.compile(rf"([{UNSPACED}]+)|({letter}(?:{letter}|[{marks}])+)")


def words_of(text: str) -> list[str]:
    """Returns a text's words in lower case, without numbers and single letters.

    In a script without spaces, each pair of neighbouring characters stands for a word.
    """
    words = []
    for run, word in _word_pattern().findall(text.lower()):
        if run:
            words += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
        elif not word.isdigit():
            words.append(word)
    return words


def is_free_text(column: Column) -> bool:
    """Returns whether the cells are phrases that share some words, unlike ids, names, dates and categories."""
    if not column.is_text or column.is_numeric or not column.filled or column.holds_lists:
        return False
    named_text = has_word(column.name, column_names.TEXT)
    if has_word(column.name, column_names.NOT_TEXT) and not is_named(column.name, f".*({column_names.TEXT})"):
        return False
    sample = column.text.filter(~column.missing).take(np.arange(0, column.filled, column.filled // SAMPLE_CELLS + 1))
    cells = [cell[:SAMPLE_CHARACTERS] for cell in sample.to_pylist()]
    words = [words_of(cell) for cell in cells]
    length = np.mean([len(found) for found in words])
    if all(set(found) == set(words[0]) for found in words):  # a template, such as "Item number 7"
        return False
    if named_text and length >= PHRASE:
        return True
    if 2 * column.distinct <= column.filled and column.distinct <= MOST_CLASSES:
        return bool(length >= LONG_CATEGORY or (length >= PHRASE and column.distinct > MANY_TEXTS and _is_prose(cells)))
    if named_text:
        return bool(length > 1)
    is_spaced = np.mean([re.search(rf"[\s,;|{UNSPACED}]", cell) is not None for cell in cells]) > 0.5
    joined = "".join(cells)
    has_few_digits = 4 * sum(map(str.isdigit, joined)) < len(joined)
    return bool(is_spaced and has_few_digits and length >= (PHRASE if _is_prose(cells) else LONG_NAME))


def _is_prose(cells: list[str]) -> bool:
    """Returns whether most words after a cell's first start in lower case, unlike those of names."""
    initials = Counter(word[0].islower() for cell in cells for word in re.findall(r"[^\W\d_]+", cell)[1:])
    return initials[True] > initials[False]


def tf_idf(column: Column, file: str, log: ImportLog) -> tuple[sparse.csr_array, list[str]]:
    """Returns the TF-IDF matrix (rows, words), in which each row with a word has length 1, and the words."""
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    texts = ["" if missing else text for text, missing in zip(column.text.to_pylist(), column.missing, strict=True)]
    if not any(map(words_of, texts)):
        return sparse.csr_array((len(texts), 0)), []
    counter = CountVectorizer(analyzer=words_of)
    counts, words = counter.fit_transform(texts), counter.get_feature_names_out()
    frequency = np.bincount(counts.indices)  # how many texts have each word
    commonest = np.argsort(-frequency, kind="stable")[:MOST_WORDS]
    fewest = 2 if column.filled >= MANY_TEXTS and frequency.max() > 1 else 1
    kept = np.sort(commonest[frequency[commonest] >= fewest])
    log.leave_out(file, "word", f"too rare in {column.name!r}", np.delete(words, kept))
    log.note("read", len(kept), f"The words in {column.name!r} of {file} are TF-IDF features.", words[commonest])
    return sparse.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, kept])), words[kept].tolist()
