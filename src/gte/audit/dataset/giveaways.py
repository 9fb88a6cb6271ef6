"""The words of a hypothesis that make one label likelier."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from scipy.special import rel_entr
from scipy.stats import binom, norm
from sklearn.feature_extraction.text import CountVectorizer

from gte.audit.dataset.word_models import words_of
from gte.scoring.significance import ALPHA, holm

FEWEST_PAIRS = 10


@dataclass(frozen=True)
class Giveaway:
    word: str
    label: str
    pairs: int  # of training, that hold the word
    share: float  # the percentage of those that have the label
    usual_share: float  # that of all training pairs
    p_holm: float
    test_pairs: int
    test_share: float | None  # Test played no part in finding the word.


@dataclass(frozen=True)
class Giveaways:
    words_tested: int
    found: list[Giveaway]  # the strongest evidence first


def _p_values(has_word: csr_matrix, has_label: np.ndarray, image_of: np.ndarray) -> np.ndarray:
    """One-sided, for each word: the larger p of two tests.

    The binomial test is exact for rare words, but takes pairs as independent. The score test sums
    each image's pairs first, so that one picture with many like sentences is one observation.
    """
    usual = has_label.mean()
    exact = binom.sf(has_word.T @ has_label - 1, has_word.sum(0).A1, usual)
    excess = csr_matrix((has_label - usual, (image_of, np.arange(len(image_of))))) @ has_word
    spread = np.sqrt(excess.power(2).sum(0).A1)
    return np.maximum(exact, norm.sf(excess.sum(0).A1 / np.maximum(spread, 1e-6)))


def _strength(one: Giveaway) -> float:
    """The log of the likelihood ratio, which still ranks words whose p has rounded to zero."""
    share, usual = one.share / 100, one.usual_share / 100
    return one.pairs * float(rel_entr(share, usual) + rel_entr(1 - share, 1 - usual))


def find_giveaways(train: pd.DataFrame, test: pd.DataFrame, labels: tuple[str, ...]) -> Giveaways:
    """Holm's family is every label with every word that `FEWEST_PAIRS` training pairs hold."""
    presence = CountVectorizer(analyzer=list, binary=True, min_df=FEWEST_PAIRS)
    try:
        in_train = presence.fit_transform(words_of(train, "hypothesis"))  # [pairs, words]
    except ValueError:  # No word is so common.
        return Giveaways(0, [])
    in_test = presence.transform(words_of(test, "hypothesis"))
    words = presence.get_feature_names_out()
    has_label, test_has_label = (
        np.stack([(pairs["label"] == label).to_numpy(int) for label in labels])
        for pairs in (train, test)
    )
    image_of, _ = pd.factorize(train["image_id"])
    p_values = np.stack([_p_values(in_train, row, image_of) for row in has_label])
    adjusted = np.array(holm(p_values.ravel().tolist())).reshape(p_values.shape)
    hits, test_hits = has_label @ in_train, test_has_label @ in_test  # [labels, words]
    found = []
    for label, word in zip(*np.nonzero(adjusted < ALPHA), strict=True):
        pairs, test_pairs = int(hits[:, word].sum()), int(test_hits[:, word].sum())
        found.append(
            Giveaway(
                word=words[word],
                label=labels[label],
                pairs=pairs,
                share=100 * int(hits[label, word]) / pairs,
                usual_share=100 * float(has_label[label].mean()),
                p_holm=float(adjusted[label, word]),
                test_pairs=test_pairs,
                test_share=100 * int(test_hits[label, word]) / test_pairs if test_pairs else None,
            )
        )
    return Giveaways(len(words), sorted(found, key=_strength, reverse=True))
