"""The words of the notes on writing files."""

WARNINGS = {
    "not_masked": "Not masked, since this run did not write them: {names:20}. Check them before "
    "you share the folder.",
}

CHOICES = {
    "uncounted_file": "The rows that went uncounted are listed in uncounted.csv.",
    "renamed": "{reason}: wrote {changes}.",
    "converted": "{format} holds only WGS 84, so {crs} was converted to it.",
    "long_text": "A Shapefile's text has at most {size} bytes, so {column!r} goes on in "
    "{count:# more column}.",
    "control_characters": "KML cannot hold control characters, so each was written as \ufffd.",
    "formulas": "In the CSV file, text that a spreadsheet would run as a formula starts with an "
    "apostrophe (see {names!r}). Other formats keep it as typed.",
    "withheld": "Withheld, since they would give locations away: {names}.",
    "masked": "No file of this run holds an exact location. {how} Clusters and tests used the "
    "exact ones.",
    "withheld_from_files": "Withheld from every file, since they would give locations away: "
    "{names:40}.",
}
