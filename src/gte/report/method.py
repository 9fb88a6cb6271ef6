"""How an audit was made, in words that a paper can cite."""

import json
from importlib.metadata import version

from gte.audit.result import Audit
from gte.data.examples import counted
from gte.report.escape import markdown


def data_words(audit: Audit) -> str:
    setup = audit.setup
    whole = f"the {audit.split} split of {setup['data']}" if audit.split else setup["data"]
    whole += " that have an image" if setup["with_image"] else ""
    drawn_from = counted(setup["drawn_from"], setup["noun"])
    amount = f"all {counted(setup['sampled'], setup['noun'])}"
    if setup["sampled"] < setup["drawn_from"]:
        amount = f"a random {setup['sampled']:,} (seed {setup['seed']}) of the {drawn_from}"
    pictures = f", on {counted(setup['images'], 'pictures')}" if setup["images"] else ""
    words = [f"Data: {amount} of {whole}{pictures}."]
    if left_out := setup["left_out"]:
        words.append(f"Further rows that could not be used, and are left out: {left_out:,}.")
    if audit.rejected:
        words.append(f"The server rejected {audit.rejected:,}, which are left out.")
    if audit.n != setup["sampled"] - audit.rejected:
        words.append(f"They count as {audit.n:,}, without rotated copies and any not answered.")
    return " ".join([*words, setup["notice"]]).strip()


def _has_open_answers(audit: Audit) -> bool:
    return bool(audit.answer_shares.get("gold", {}).get("other"))


def _details(audit: Audit) -> list[str]:
    """What it takes to run the same model again. audit.json has the rest."""
    own, served = audit.setup["model"], audit.setup["served_by"] or {}
    temperatures = (
        "the server's default" if t is None else t for t in served.get("temperatures", ())
    )
    generates = own.get("kind") != "hf" or _has_open_answers(audit)
    details = {
        "revision {}": own.get("revision"),
        "files with the checksum {}": own.get("checksum"),
        "in {}": own.get("precision"),
        "served as {}": served.get("model"),
        "fingerprint {}": " and ".join(served.get("fingerprints", ())),
        "temperature {}": " and ".join(map(str, temperatures)),
        "request fields {}": own.get("request_fields") and json.dumps(own["request_fields"]),
        "replies of at most {} tokens": generates and own.get("max_tokens"),
    }
    return [words.format(value) for words, value in details.items() if value]


def _how_answered(model: str, audit: Audit) -> str:
    setup = audit.setup
    if "model" not in setup:
        return f"The answers are those of the file {model}, and of its counterparts."
    details = _details(audit)
    words = f"The model is {model}" + (f" ({'; '.join(details)})." if details else ".")
    if thresholds := setup["thresholds"]:
        cuts = " and ".join(f"{cut:.3f}" for cut in thresholds["cuts"])
        return (
            f"{words} It reads no premise. The match of the hypothesis with the image is cut at "
            f"{cuts} into {', '.join(thresholds['labels'])}. That was chosen on "
            f"{thresholds['n']:,} pairs of dev, where it scores {thresholds['accuracy']:.1f}%."
        )
    if not setup["prompt"]:
        return f"{words} It reads no question, and takes the option that best matches the image."
    if model.startswith("hf:") and setup["choices"]:
        words += f" Its answer is the most probable of the choices ({', '.join(setup['choices'])})."
    return words


def _how_marked(audit: Audit) -> str:
    if audit.marks not in (None, "replies"):
        return f"The marks are the harness's own, from its column {audit.marks}."
    if not _has_open_answers(audit):
        return ""
    return (
        "An open answer is right if it equals an accepted one after normalising, or is a number "
        f"within {audit.setup['tolerance']:g}% of it."
    )


def method(model: str, audit: Audit) -> list[str]:
    """Paragraphs of Markdown."""
    setup, noun = audit.setup, audit.setup["noun"]
    sentences = [
        f"The audit was made with Grounded Entailment {version('grounded-entailment')}.",
        _how_answered(model, audit),
        _how_marked(audit),
    ]
    if random := audit.swaps.get("random"):
        swaps = "one random swap" if random.count == 1 else f"{random.count} random swaps"
        sentences.append(
            f"The {noun} were answered with their own pictures, and under {swaps}, in which each "
            "gets the picture of another. The gain is the first accuracy minus the mean of the "
            f"others. Its interval and p come from one test, in which {noun} that share a picture "
            "or a group count as one cluster."
        )
    if setup["sampled"] < setup["drawn_from"]:
        sentences.append(
            "The sample keeps each gold label's share, and the intervals hold that fixed."
        )
    paragraphs = [markdown(" ".join(sentences))]
    if prompt := setup.get("prompt"):
        paragraphs += ["The prompt is:", "\n".join(f"    {line}" for line in prompt.splitlines())]
    return paragraphs
