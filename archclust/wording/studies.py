"""The words of the analyses beside clustering: by group, hot spots, Ripley's K and PERMANOVA."""

WARNINGS = {
    "not_analysed": "{name} {value} was not analysed: {reason}",
    "no_group": "Left out {rows:# row} with no {name}: {rows}.",
    "no_neighbors": "Not tested, for want of neighbors: {rows}.",
}

CHOICES = {
    "selected": "Selected the {count:,} of {total:# row} in which {condition}.",
    "of_group": "{name} {value}: {words}",
    "rows_by_group": "In the notes on each {name}, rows are numbered among its own.",
    "spot_neighbors": "Each place's neighborhood is itself and {rule}.",
    "spot_column_renamed": "The table's own {old!r} is kept as {new!r}.",
    "pattern_sample": "K was measured on a random {size:,} of the {total:,} rows.",
    "pattern_stacks": "Rows that share a spot were moved together.",
    "pattern_squares": "The finds were recorded by squares {step:g} {unit} wide, and so were the "
    "random ones.",
    "within_blocks": "Groups were shuffled only among rows of the same {name}.",
}

FINDINGS = {
    "each": "{count:# value} of {name} {verb} analysed separately, and the p-values were corrected "
    "for their number (Holm 1979).",
    "each_found": "There is evidence of groups in {values:20}.",
    "each_none": "There is no evidence of groups in {values:20}.",
    "each_untested": "The clusters of {values:20} were not tested.",
    "spots": "Of {total:# place}, {hot:,} lie in hot spots of {name} and {cold:,} in cold spots. "
    "About one in twenty of those is to be expected by chance.",
    "no_spots": "There is no evidence of hot or cold spots of {name} among the {total:# place}, "
    "once their number is allowed for.",
    "pattern": "{subject} {claim} at distances of {ranges} ({p:p} for all distances together).",
    "pattern_also": "They {claim} at {ranges}.",
    "pattern_peak": "The departure is largest at about {radius}.",
    "no_pattern": "There is no evidence that {subject} {claim} at any distance up to {reach} "
    "({p:p}).",
    "clark_evans": "Clark and Evans's ratio is {ratio:.2f}{chance}. A lower one means closer "
    "nearest neighbors.",
    "class_pairs": "Pair by pair, and corrected for their number: {pairs}.",
    "groups_differ": "The groups of {name} differ ({p:p}; pseudo-F {f:.3g}). They account for "
    "{share:.0%} of the variation, a {strength} link.",
    "groups_alike": "There is no evidence that the groups of {name} differ ({p:p}; pseudo-F "
    "{f:.3g}).",
    "spreads_differ": "The groups are unequally variable ({p:p}), {most} the most and {least} the "
    "least.",
    "spread_caveat": "That alone could give the difference, so they may differ only in how much "
    "they vary.",
    "spreads_alike": "There is no evidence that one is more variable than another ({p:p}).",
}
