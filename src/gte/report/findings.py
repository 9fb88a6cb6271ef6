"""A report's first screen: whether the image helps, how sure that is, and what to try next."""

from collections.abc import Iterator

from gte.audit.study import Study
from gte.audit.verdict import USES, conclusion
from gte.report.escape import markdown
from gte.report.gaps import scope_note
from gte.report.leaderboard import ranked
from gte.report.paper import VISUAL
from gte.report.table import p_claim, title_of
from gte.scoring.chance import failure_to_learn
from gte.scoring.comparison import Comparison, compare
from gte.scoring.intervals import interval_text
from gte.scoring.seeds import RUNS_AT_HAND


def _name(model: str) -> str:
    return markdown(title_of(model))


def _failure(study: Study, model: str) -> str | None:
    return failure_to_learn(study.outcomes[model]["test"])


def _featured(study: Study) -> list[str]:
    """The visual model that is best on dev, with and without the premise; else the paper's."""
    if not study.runs(study.visual, "dev"):
        return [model for model in VISUAL if model in study.visual]
    visual = [model for model in ranked(study) if model in study.visual]
    with_premise = [model for model in visual if model not in study.premise_free]
    without = [model for model in visual if model in study.premise_free]
    return with_premise[:1] + without[:1]


def _gain(comparison: Comparison) -> str:
    gain = comparison.difference
    return f"{interval_text(gain.mean, gain.ci)}, {p_claim(gain.p_value)}"


def _answer(study: Study, model: str, comparison: Comparison) -> str:
    if model in study.unlike_twin:
        return "Cannot tell, since its twin is another architecture."
    if not comparison.is_clear:
        return "No clear difference."
    answer = "The image helps" if comparison.difference.mean > 0 else "It does worse with the image"
    is_one_run = 1 in study.runs([model, study.twins[model]])
    return f"{answer}, in this one run." if is_one_run else f"{answer}."


def _gains_on_parts(study: Study, model: str) -> Iterator[str]:
    def gain_on(part: str, comparison: Comparison) -> str:
        doubt = "" if comparison.is_clear else ", which is no clear difference"
        return f"On {part}: {_gain(comparison)}{doubt}."

    own, twin = (study.outcomes[name]["test"] for name in (model, study.twins[model]))
    if (hard := study.get(model, "hard")) and (blind := study.twin_on(model, "hard")):
        comparison = compare(hard, blind)
        one_run = ", one run" if comparison.difference.runs < len(own.seeds) else ""
        yield gain_on(f"the hard split{one_run}", comparison)
    parts = study.by_familiarity()
    if len(parts) == 2:
        seen, unseen = (compare(own.where(keep), twin.where(keep)) for keep in parts.values())
        yield gain_on("images seen in training", seen)
        yield gain_on("unseen images", unseen)
    elif "seen" in parts:
        yield "Every test image was seen in training, so this says nothing of new ones."


def _looks(study: Study, model: str) -> Iterator[str]:
    audit = study.audits.get(model)
    if audit is None or "random" not in audit.swaps:
        return
    gain, harm = audit.benefits["random"], audit.wrong_image
    line = (
        f"It {conclusion(audit)}. With a random image it scores "
        f"{audit.swaps['random'].accuracy:.1f}%, so the right one gains "
        f"{interval_text(gain.gain, gain.ci)}."
    )
    if harm and harm.ci[0] > 0 and audit.verdict == USES:
        # A model under its twin with the right image is further under it than the swap costs.
        part = "that much" if harm.loss < gain.gain else "all"
        line += (
            f" A random image leaves it {harm.loss:.2f} points below its twin, so {part} of this "
            "gain is a wrong image's harm, and not the right one's help."
        )
    yield line


def _finding(study: Study, model: str) -> str:
    name, own, twin = _name(model), study.outcomes[model]["test"], study.twins.get(model, "")
    blind = study.get(twin, "test")
    if failure := _failure(study, model):
        against = f" Against {_name(twin)}: {_gain(compare(own, blind))}." if blind else ""
        return f"- **{name}: Cannot tell.** It {markdown(failure)}.{against}"
    scores = f"It scores {100 * own.right.mean():.1f}% on test"
    lines = [f"- **{name}: Cannot tell.** {scores}, but its blind twin is missing."]
    if blind:
        comparison = compare(own, blind)
        lines = [
            f"- **{name}: {_answer(study, model, comparison)}** {scores}, and {_name(twin)} "
            f"{100 * blind.right.mean():.1f}%. The gain is {_gain(comparison)}.",
            *_gains_on_parts(study, model),
        ]
    return "\n  - ".join([*lines, *_looks(study, model)])


def _best_of_all(study: Study) -> Iterator[str]:
    best = ranked(study)[0]
    if study.get(best, "dev") and best not in study.visual:
        accuracy = 100 * study.outcomes[best]["test"].right.mean()
        result = markdown(_failure(study, best) or f"scores {accuracy:.1f}% on test")
        blind = ", which does not see the image" if study.has_images else ""
        yield f"The best model on dev is {_name(best)}{blind}. It {result}."


def _how_sure(study: Study, models: list[str]) -> str:
    compared = [*models, *(study.twins[model] for model in models if model in study.twins)]
    sentences = ["Gains are in points of accuracy, and brackets hold 95% intervals."]
    sentences.append(scope_note(study, compared))
    if any("random" in audit.swaps for audit in study.audits.values()):
        sentences.append(RUNS_AT_HAND)
    if not study.get(models[0], "dev"):
        sentences.append("These are the paper's models, and p is not corrected for their number.")
    elif len(models) < len(study.visual):
        sentences.append(
            f"These are the best on dev of {len(study.visual)} visual models. The p-values here "
            "are not corrected for that number; those in the supplement are."
        )
    return " ".join(sentences)


def _is_helped(study: Study, model: str) -> bool:
    twin = study.twin_on(model, "test")
    if twin is None or _failure(study, model):
        return False
    comparison = compare(study.outcomes[model]["test"], twin)
    return comparison.is_clear and comparison.difference.mean > 0


def next_steps(study: Study, preset: str) -> list[str]:
    """Markdown, the most promising first."""
    models, steps = _featured(study), []
    failing = [model for model in models or study.outcomes if _failure(study, model)]
    for model in (model for model in models if model in study.missing_twins):
        twin = study.missing_twins[model]
        action = f"Switch on {_name(twin)}" if twin else "Add a blind twin to `params.yaml`"
        steps.append(f"{action}, to learn what the image adds to {_name(model)}.")
    judged = [model for model in models if model in study.twins or model in failing]
    has_siglip = any(model.startswith("siglip") for model in study.outcomes)
    if judged and not has_siglip and not any(_is_helped(study, model) for model in judged):
        siglip = "siglip" if study.has_premises else "siglip_hi"
        steps.append(
            "Try SigLIP, which was pretrained to match texts with pictures: set "
            f"`only: [{siglip}]` and `model: {siglip}` in `params.yaml`."
        )
    if failing:
        steps.append(
            "Look at the [training curves](plots/training.png) and at some labels. More test "
            "pairs will not help a model that has learnt nothing."
        )
    elif 1 in study.runs(models or study.outcomes):
        steps.append(
            "One run says little about an architecture. Train three seeds: set "
            f"`presets.{preset}.seeds` to `[0, 1, 2]`."
        )
    return steps or ["Read the pairs that the models get wrong, with `gte errors`."]


def findings(study: Study) -> list[str]:
    """Markdown paragraphs."""
    if not study.outcomes:
        return ["No model ran."]
    if not (models := _featured(study)):
        blind = ["No model that ran reads the image."] if study.has_images else []
        return [*blind, *_best_of_all(study)]
    return [
        "Does the image help? Each model is compared with its blind twin: the same model, trained "
        "without the image.",
        "\n".join(_finding(study, model) for model in models),
        *_best_of_all(study),
        f"**How sure is that?** {_how_sure(study, models)}",
    ]
