"""The audit on simulated models, whose use of the image is known."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from builders import is_at_most_5_percent, outcomes
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, ttest_1samp
from source_imports import ROOT
from statsmodels.stats.multitest import multipletests

from gte.audit.entry import audit_entry
from gte.audit.result import read_audits, write_audits
from gte.audit.verdict import judged_together
from gte.batching.derangement import derangement
from gte.core.errors import UserError
from gte.data.swaps import BLANK, NO_IMAGE, AuditSettings, additive_projection
from gte.scoring.significance import holm
from gte.scoring.tagging.tags import Tags

SETTINGS = AuditSettings()


def conditions(original, swaps, **others):
    return {"original": original, **{f"random-{n}": x for n, x in enumerate(swaps, 1)}, **others}


def simulate(seed, pairs=3000, reacts=0.3, accuracy=0.7, effect=0.0, runs=1):
    """The image decides a share `reacts` of the answers, at random and in part for a whole image.

    The right image makes them correct more often, by `effect` over all pairs. The runs have half
    of that luck in common.
    """
    random, images = np.random.default_rng(seed), np.arange(pairs) // 3
    gold = random.integers(3, size=pairs)
    from_text, open_to_image = random.random((runs, pairs)), random.random((runs, pairs)) < reacts

    def answers(bonus):
        by_image, own = random.random(pairs)[images], random.random((runs, pairs))
        luck = np.where(random.random((runs, pairs)) < 0.5, by_image, own)
        right = np.where(open_to_image, luck < accuracy + bonus, from_text < accuracy)
        return np.where(right, gold, (gold + 1) % 3)

    original = outcomes(gold, *answers(effect and effect / reacts), images=images)
    swaps = [replace(original, predicted=answers(0)) for _ in range(5)]
    return audit_entry(conditions(original, swaps), SETTINGS)


def says_yes_to_pictures(seed, pairs=600, runs=1):
    """Each real picture tempts the model to say yes, which is right on 70% of the pairs."""
    random, images = np.random.default_rng(seed), np.arange(pairs) // 3
    gold, text = (random.random(pairs) < 0.7).astype(int), random.random((runs, pairs))
    temptation, names = random.beta(2, 1, pairs // 3), images.astype(str)
    blind = outcomes(gold, *(text < 0.2).astype(int), images=images)

    def showing(shown):
        predicted = (text < temptation[shown.astype(int)]).astype(int)
        return replace(blind, pairs=blind.pairs.assign(shown=shown), predicted=predicted)

    plans = (derangement(names, seed, number) for number in range(5))
    swaps = [showing(np.array([plan[name] for name in names])) for plan in plans]
    return audit_entry(conditions(showing(names), swaps, no_image=blind), SETTINGS)


NULL_MODELS = {
    "reacts at random": partial(simulate, pairs=600),
    "seldom reacts": partial(simulate, pairs=150, reacts=0.1, accuracy=0.9),
    "says yes to pictures": says_yes_to_pictures,
}


def false_uses_image(model, runs, reports, models):
    """The share of reports in which some model that gains nothing is said to use the image."""
    wrong = 0
    for seeds in np.arange(reports * models).reshape(reports, models).tolist():
        audits = judged_together({seed: NULL_MODELS[model](seed, runs=runs) for seed in seeds})
        wrong += any(audit.verdict == "uses_image" for audit in audits.values())
    return wrong / reports


@pytest.mark.parametrize(
    ("reports", "models"), [(40, 2), pytest.param(300, 3, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("model", NULL_MODELS)
def test_a_report_seldom_holds_a_false_uses_image(model, runs, reports, models):
    assert is_at_most_5_percent(false_uses_image(model, runs, reports, models), reports)


def test_a_leaning_to_yes_gains_over_no_image_and_not_over_swaps():
    audit = says_yes_to_pictures(0)
    assert audit.benefits[NO_IMAGE].ci[0] > 5
    assert audit.verdict != "uses_image"


@pytest.mark.parametrize("count", [60, pytest.param(400, marks=pytest.mark.slow)])
@pytest.mark.parametrize("runs", [1, 3])
def test_a_gain_as_large_as_the_margin_is_seldom_called_no_benefit(runs, count):
    audits = (simulate(seed, 1500, reacts=0.08, effect=0.01, runs=runs) for seed in range(count))
    verdicts = [audit.verdict for audit in audits]
    wrong = verdicts.count("no_benefit") + verdicts.count("ignores_image")
    assert is_at_most_5_percent(wrong / count, count)


def test_a_planted_effect_of_five_points_is_found():
    audits = [simulate(seed, effect=0.05) for seed in range(40)]
    assert sum(audit.verdict == "uses_image" for audit in audits) >= 38
    low, high = np.array([audit.benefits["random"].ci for audit in audits]).T
    assert ((low < 5) & (high > 5)).mean() >= 0.9


@pytest.mark.parametrize(
    ("model", "verdict", "words"),
    [
        ({"reacts": 0}, "ignores_image", "ignores the image"),
        ({"reacts": 0.01}, "ignores_image", "ignores the image"),
        ({"reacts": 0, "pairs": 30}, "inconclusive", "pairs would settle it"),
        ({"reacts": 0.06, "pairs": 12000}, "no_benefit", "the right one is worth at most 0."),
        ({"pairs": 300, "effect": 0.02}, "inconclusive", "which is worth at most"),
    ],
)
def test_each_verdict_gives_its_reason(model, verdict, words):
    audit = simulate(1, **model)
    assert audit.verdict == verdict
    assert words in audit.evidence


def test_the_number_of_pairs_asked_for_settles_it():
    needed = simulate(1, pairs=30, reacts=0).examples_needed
    assert simulate(1, pairs=needed, reacts=0).verdict == "ignores_image"


def test_changes_and_flips_are_counted_overall_and_by_class():
    gold = [0, 0, 1, 1]
    evidence = conditions(
        outcomes(gold, [0, 0, 1, 0]), [outcomes(gold, [1, 0, 1, 2]), outcomes(gold, [1, 1, 1, 1])]
    )
    found = audit_entry(evidence, SETTINGS).swaps["random"]
    assert (found.accuracy, found.change, found.flipped) == (50, -25, 62.5)
    assert {label: part.change for label, part in found.by_class.items()} == {
        "entailment": -75,
        "contradiction": 25,
    }


@given(st.sets(st.text(max_size=2), min_size=2), st.integers(0, 99))
def test_a_swap_is_a_permutation_that_never_gives_an_image_for_itself(images, seed):
    swap = derangement(images, seed)
    assert set(swap) == set(swap.values()) == images
    assert all(image != other for image, other in swap.items())
    assert swap == derangement(sorted(images, reverse=True) * 2, seed)


def test_emap_leaves_an_additive_model_unchanged_and_removes_an_interaction():
    text, image = np.random.default_rng(0).normal(size=(2, 100, 3))
    additive = text[:, None] + image
    np.testing.assert_allclose(additive_projection(additive), text + image)
    signs = np.resize([1, -1], 100)
    np.testing.assert_allclose(
        additive_projection(additive + np.outer(signs, signs)[..., None] * [9, 0, 0]), text + image
    )


@pytest.mark.parametrize(("pairs", "images", "flips"), [(100, 100, 1), (600, 2, 0)])
def test_little_data_never_shows_that_a_model_ignores_the_image(pairs, images, flips):
    same, changed = (
        outcomes([0] * pairs, np.arange(pairs) < n, images=np.arange(pairs) % images)
        for n in (0, flips)
    )
    assert audit_entry(conditions(same, [changed, *[same] * 4]), SETTINGS).verdict == "inconclusive"


def test_verdicts_are_corrected_for_the_number_of_models():
    weak, strong = (
        audit_entry(conditions(with_accuracies(percent), [with_accuracies(70)]), SETTINGS)
        for percent in (70.65, 80)
    )
    p_value = weak.benefits["random"].p_value  # The right image wins 7 pairs, and loses none.
    assert weak.verdict == "uses_image"
    nulls = {f"null {seed}": simulate(seed, pairs=150, reacts=0) for seed in range(10)}
    found = judged_together({"weak": weak, "strong": strong, **nulls})
    assert [found[name].verdict for name in ("weak", "strong")] == ["inconclusive", "uses_image"]
    assert found["weak"].benefits["random"].p_holm == pytest.approx(11 * p_value, rel=1e-3)
    assert "Holm" in found["weak"].evidence


def with_accuracies(*percents):
    gold = np.arange(1000) % 3
    return outcomes(gold, *((gold + (np.arange(1000) >= 10 * percent)) % 3 for percent in percents))


def test_swaps_are_judged_on_the_runs_that_were_made_however_they_differ():
    own, other = with_accuracies(60, 70, 80), with_accuracies(60, 68, 50)
    audit = audit_entry(conditions(own, [other, other], blank=other, emap=other), SETTINGS)
    assert audit.verdict == "uses_image"
    assert "3 runs, which gain +0.00, +2.00, +30.00" in audit.evidence
    for gain in (audit.benefits["random"], audit.benefits[BLANK], audit.combines):
        assert (gain.by_run, gain.ci[0] > 0, gain.p_value < 0.05) == ([0, 2, 30], True, True)
    as_twin = audit_entry(conditions(own, [other], blind_twin=other), SETTINGS)
    assert as_twin.benefits["blind_twin"].ci[0] < 0  # Two trainings may differ by the seed alone.


def test_an_inconclusive_verdict_states_its_bound_and_counts_the_datas_own_noun():
    own = outcomes(np.arange(20) % 2, np.arange(20) % 2)
    audit = audit_entry(conditions(own, [own]), SETTINGS, noun="questions")
    bound = 100 * binomtest(0, 20).proportion_ci().high
    assert audit.verdict == "inconclusive"
    assert f"worth at most {bound:.2f} points. On 20 questions" in audit.evidence
    assert "pairs" not in audit.evidence


def test_partial_marks_and_groups_reach_the_audit():
    own = with_accuracies(100)
    pairs = own.pairs.assign(group=(np.arange(1000) // 2).astype(str))
    own = replace(own, pairs=pairs, marks=np.where(np.arange(1000) < 100, 0.5, 1)[None])
    audit = audit_entry(conditions(own, [replace(own, marks=own.marks - 0.25)]), SETTINGS)
    assert (audit.accuracy, audit.groups_right, audit.benefits["random"].gain) == (95, 90, 25)
    assert (audit.verdict, audit.reacts.flipped) == ("uses_image", 100)
    assert audit.swaps["random"].accuracy_ci == pytest.approx([end - 25 for end in audit.ci])


def test_an_audit_reads_back_as_it_was_written(tmp_path):
    audit, file = simulate(0, pairs=300, runs=2), tmp_path / "audit.json"
    assert not {"split", "unparsed", "setup", "option_order", "hard"} & audit.as_json().keys()
    audit.split, audit.unparsed, audit.hard = None, {"original": 2}, simulate(1, pairs=30)
    write_audits(file, {"model": audit})
    assert read_audits(file) == {"model": audit}
    assert json.loads(file.read_text())["model"]["split"] is None
    file.write_text('{"model": {"verdict": "uses_image"}}')
    with pytest.raises(UserError, match=r"model\.evidence"):
        read_audits(file)


def test_the_loss_under_swaps_is_the_right_images_help_and_a_wrong_ones_harm():
    twin = with_accuracies(66)
    swaps = [with_accuracies(40), with_accuracies(44)]
    audit = audit_entry(conditions(with_accuracies(72), swaps, blind_twin=twin), SETTINGS)
    gains = {name: found.gain for name, found in audit.benefits.items()}
    assert (gains, audit.wrong_image.loss) == ({"random": 30, "blind_twin": 6}, 24)
    assert "about one checkpoint" in audit.evidence


def test_a_model_at_chance_is_not_told_to_get_more_pairs():
    audit = simulate(1, pairs=300, accuracy=1 / 3)
    assert ("is at chance" in audit.evidence, audit.examples_needed) == (True, None)
    on_hard = conditions(with_accuracies(25), [with_accuracies(25)])
    assert audit_entry(on_hard, SETTINGS, is_hard=True).failure_to_learn is None


def test_a_model_that_does_better_with_wrong_images_is_not_told_to_get_more_pairs():
    audit = simulate(1, reacts=0.03, effect=-0.02)
    assert ("does better with a wrong image" in audit.evidence, audit.examples_needed) == (
        True,
        None,
    )


def test_release_03s_audit_opens_whole():
    file = ROOT / "tests/released/0.3/audit.json"
    ((model, entry),) = json.loads(file.read_text()).items()
    assert entry["hard"]["benefits"].pop("blind_twin")["gain"] is None
    assert read_audits(file)[model].as_json() == entry


def test_holm_is_that_of_statsmodels():
    p_values = [0.3, 0.01, 0.9, 0.001, 0.01, 0.011, 0.6]
    expected = multipletests(p_values, method="holm")[1]
    assert holm([None, *p_values]) == [None, *map(pytest.approx, expected)]


def test_the_gain_over_no_image_is_tested_by_image_and_corrected_across_the_breakdown():
    gold, images = np.zeros(120, int), np.arange(120) // 3
    own, lost = outcomes(gold, gold, images=images), images < 8
    blind = outcomes(gold, lost.astype(int), images=images)
    kinds = dict(zip(own.pairs["pair_id"], np.where(images < 20, "a", "b")[:, None], strict=True))
    fixed, tags = {NO_IMAGE: blind, BLANK: own}, {"kind": Tags("", kinds)}
    audit = audit_entry(conditions(own, [blind], **fixed), SETTINGS, tags)
    assert (audit.benefits[NO_IMAGE].gain, audit.benefits[BLANK].gain) == (20, 0)
    first, second = audit.swaps[NO_IMAGE].by_tag["kind"].values()
    # Twenty images, not 60 pairs. A gain of 40 could be none if 2 in 7 went the other way unseen.
    p_value = max(ttest_1samp([1] * 8 + [0] * 12, 0).pvalue, 2 * (5 / 7) ** 20)
    assert (first.change, first.p_value) == (-40, pytest.approx(p_value, rel=1e-3))
    assert (first.p_holm, second.p_holm) == (3 * first.p_value, 1)
