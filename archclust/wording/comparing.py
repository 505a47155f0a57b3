"""The words of the notes on comparisons with external criteria."""

WARNINGS = {
    "comparisons_skipped": "Comparisons were skipped: they need two clusters or more.",
    "reversed_dates": "Left out {rows:# row} in which {start} and {end} are the other way round "
    "from the rest: {rows}.",
    "not_calibrated": "Left out the date of {rows:# row}, since {reason}: {rows}.",
    "bare_labels": "Labels do not say what made them. If both clusterings used the same columns, "
    "the p-value means nothing: compare with the result itself to have that checked.",
}

CHOICES = {
    "rows_compared": "Compared {used:,} of {total:,} rows. The rest: {others}.",
    "comparison_sample": "The {what} is of a random sample of {size:,} rows, in which small "
    "clusters were kept whole.",
    "maybe_codes": "{name} was compared as a number. If its values are codes, list it in "
    "categorical.",
    "calibrated": "Radiocarbon ages were calibrated with {curves}{how}.",
    "no_block": "With no {name}, {count:# row} counted as independent unless they share a "
    "location.",
    "blocks": "Rows with the same {name} are not independent, so the {total:,} rows were tested "
    "as {blocks:# block}.",
    "few_blocks": "If the rows of a block are in fact independent, give block=False.",
}

FINDINGS = {
    "linked": "The clusters {claim} ({evidence}).",
    "not_linked": "There is no evidence that the clusters {claim} ({evidence}).",
    "link_not_tested": "The link with {name} was not tested: {obstacle}.",
    "description_only": "As a description only: {effect}.",
    "excess": "The clearest excess is of {category} in {cluster}: {share:.0%}, against "
    "{overall:.0%} overall.",
    "medians": "The median {name} runs from {low:.10g} in {lowest} to {high:.10g} in {highest}.",
    "bearings": "The clearest departure is in {cluster}: its mean {name} is {mean:.0f}°, with a "
    "concentration of {length:.2f} on a scale of 0 to 1, against {other_mean:.0f}° and "
    "{other_length:.2f} in the rest.",
    "neighbors": "Near neighbors are of the same cluster {share:.0%} of the time, against "
    "{chance:.0%} by chance.",
}
