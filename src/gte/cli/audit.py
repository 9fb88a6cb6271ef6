"""`gte audit`."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gte.audit.file_audit import audit_files
from gte.audit.judging import Audited
from gte.cli.output import Output, printable
from gte.core.errors import UserError
from gte.core.files import sha256
from gte.core.schema import SPLITS
from gte.data.answers import quoted
from gte.data.conditions import ORIGINAL, ROTATED
from gte.data.examples import counted
from gte.data.sampling import Sampling
from gte.data.swaps import NO_IMAGE, AuditSettings
from gte.scoring.intervals import interval_text
from gte.scoring.selection import Selection


def _summary(audited: Audited) -> list[str]:
    audit, examples = audited.audit, audited.answered.examples
    lines = [audit.verdict, printable(audit.evidence), ""]
    accuracy = interval_text(audit.accuracy, audit.ci or (0, 100), signed=False)
    lines.append(f"Accuracy is {accuracy}% on {counted(audit.n, examples.title)}.")
    if groups := audited.answered.outcomes(ORIGINAL).about_groups():
        lines.append(groups)
    lines.append("The right image gains, in points, over:")
    for name, swap in audit.swaps.items():
        gain = interval_text(swap.as_gain().gain, swap.as_gain().ci)
        line = f"  {name:<16}{gain:<26}{swap.flipped:5.1f}% of answers change"
        spread = swap.concentration
        lines.append(f"{line}; {spread.describe(examples.split or 'the data')}" if spread else line)
    others = {name: gain for name, gain in audit.benefits.items() if name not in audit.swaps}
    for name, over in (others | ({"EMAP": audit.combines} if audit.combines else {})).items():
        lines.append(f"Gain over {name.replace('_', ' ')}: {interval_text(over.gain, over.ci)}")
    if harm := audit.wrong_image:
        lines.append(f"Loss to blind twin with a wrong image: {interval_text(harm.loss, harm.ci)}")
    if order := audit.option_order:
        lines.append(
            f"With the options of {counted(order.n, 'questions')} moved, {order.flipped:.1f}% of "
            f"answers change, and accuracy by {interval_text(order.change, order.ci)}"
        )
    if blind := audit.blind_solved:
        rotated = any(name.startswith(ROTATED) for name in audited.answered.by_condition)
        stay = f", and {blind.solved:,} under every rotation of their options" * rotated
        declined = audit.declined[NO_IMAGE]
        right = f"{blind.right:,} are right" + " in every run" * (audit.runs > 1)
        lines.append(f"With no picture, {right}{stay}; it declines {declined:,}.")
    for column in audited.groups if "random" in audit.swaps else ():
        lines.append(f"Gain over random swaps by {column}, with p after Holm's correction:")
        for value, effect in audit.swaps["random"].by_tag[str(column)].items():
            gain = interval_text(effect.as_gain().gain, effect.as_gain().ci)
            lines.append(f"  {gain:<26}p = {effect.p_holm:<10.3g}{printable(value)} ({effect.n:,})")
    for kind, counts in (("were cut off", audit.cut_off), ("name no answer", audit.unparsed)):
        if listing := [f"{name} {count:,}" for name, count in counts.items() if count]:
            lines.append(f"Replies that {kind}, and count as wrong: {', '.join(listing)}")
    if any(audit.unparsed.values()):
        answers = audited.answered.answers
        unread = answers[(answers["prediction"] == "") & (answers["failure"] == "")]
        lines.append(f"Among them: {quoted(unread)}")
    return lines


def _output(audited: Audited, folder: Path | None) -> Output:
    lines = _summary(audited)
    if folder:
        lines.append(f"\nThe report is {folder / 'README.md'}.")
        lines.append(f"The records and the explorer are in {folder / 'local'}.")
    return audited.audit.as_json(), "\n".join(lines)


def audit_results(
    selection: Selection,
    original: Path,
    random: Sequence[Path],
    further: Mapping[str, Path],
    settings: AuditSettings,
    by: Sequence[str],
    out: Path | None,
) -> Output:
    examples = selection.examples(original, *random)
    audited = audit_files(selection, examples, original, random, further, settings, by)
    if out:
        from gte.report.audit_folder import LOCAL, claim, write_audit

        audited.audit.setup = {"with_image": selection.with_image, "tolerance": selection.tolerance}
        owned = claim(out, examples, sha256(original))
        write_audit(original.name, audited, owned, out / LOCAL / "cache")
    return _output(audited, out)


def audit_model(
    selection: Selection,
    model: str,
    running: Mapping[str, Any],
    settings: AuditSettings,
    limit: int | None,
    prompt: str | None,
    by: Sequence[str],
    out: Path | None,
    cache: Path | None,
) -> Output:
    """`running` has the further arguments of `open_answerer`."""
    # Files are audited without the models' and the plots' libraries.
    from gte.audit.answering.ask import without_folders
    from gte.audit.answering.choose import open_answerer
    from gte.audit.model_audit import ModelAudit
    from gte.report.audit_folder import LOCAL, claim, write_audit

    answerer = open_answerer(model, **running)
    if not selection.data or selection.split not in SPLITS:
        remedy = "Name the data with --data, and no split with foils."
        raise UserError("--model makes its own predictions.", remedy)
    source = selection.source(selection.data, Sampling(limit, settings.seed))
    examples = source.examples(needs_pictures=True)
    kind, _, name = model.partition(":")
    title, data = f"{kind}:{without_folders(name)}", selection.data.resolve()
    place = f"{data.name}-{examples.split}" if examples.split else data.stem
    folder = out or Path("audits", place, re.sub(r"[^\w.-]+", "-", title))
    whole_name = os.path.realpath(name) if os.path.isdir(name) else name
    owned = claim(folder, examples, [kind, whole_name, running.get("base_url")])
    cache = cache or folder / LOCAL / "cache"
    auditor = ModelAudit(answerer, settings, cache, prompt, selection.tolerance)
    audited = auditor.run(source, examples, by)
    audited.audit.setup |= {"with_image": selection.with_image, "tolerance": selection.tolerance}
    write_audit(title, audited, owned, cache)
    return _output(audited, folder)
