"""The words of the notes on reading, joining and counting."""

WARNINGS = {
    "summary_rows": "Left out {labels:# row} of totals, remarks or repeated column names, "
    "starting with {labels!r:5}. To keep such rows, give summary_rows='keep'.",
    "doubtful_rows": "Kept {labels:# row} with the name or the numbers of a summary, but not "
    "both: {labels!r:5}. To leave such rows out, give summary_rows='drop'.",
    "units_row": "Row {row} holds units ({units!r:4}), and was left out. To keep it, give "
    "summary_rows='keep'.",
    "unread_tables": "Only {what} {name!r} was read. There is also a table in {others!r:30}. "
    "Choose with layer.",
    "maybe_transposed": "The column names {first} to {last} are rising numbers. If they are "
    "depths or samples, give transpose, so that they become the rows.",
    "uncounted": "{rows:# row has/rows have} no {name!r}, and went uncounted: {rows}.",
    "no_site": "{rows:#} of {total:# row} found no site, and {verb} kept without one: {rows}.",
    "unknown_keys": "{rows:#} of {total:# row} found no site, and {verb} kept without one: {rows}. "
    "No site has the {name!r} {keys!r}.",
    "overlapping_sites": "Where polygons overlap or touch, the smallest was taken: {rows}.",
}

CHOICES = {
    "encoding": "The encoding was taken to be {encoding}, which gives {word!r}. If that is "
    "misspelled, give encoding.",
    "transposed": "The file's columns became rows, named in {name!r}.",
    "descriptions_unused": "The new columns are named by {name!r}, and {others!r} went unused.",
    "as_typed": "Cells were taken as typed.",
    "written_missing": "In {names!r}, {marks!r} counted as missing, as the file's numbers or "
    "quotation marks show. To keep such cells, give as_typed.",
    "layer": "Read {what} {name!r}. With layer, choose another: {others!r:30}.",
    "layer_unused": "layer was not used: the file holds one table.",
    "kml_folders": "All folders were read, and are named in {name!r}. Choose one with layer.",
    "gdal": "GDAL: {message}",
    "header_row": "The column names were taken from row {row}, and what is above it was skipped. "
    "If that is wrong, give header.",
    "row_names": "There is one name fewer than columns, so the first column is row names.",
    "repeated_names": "Repeated column names became {names!r}.",
    "unnamed_columns": "Columns without a name were called {names!r}.",
    "empty_rows": "Skipped {count:# empty row}.",
    "merged_cells": "{count:# cell} took the value of a merged cell above. To leave such cells "
    "empty, give as_typed.",
    "merged_numbers": "In {names!r}, a number in a merged cell was repeated in each of its rows.",
    "decimal_commas": "Numbers have decimal commas.",
    "comma_guessed": "A comma was taken to mark {meaning}, as in {examples:3}. If not, give "
    "decimal.",
    "cells_read": "In {column!r}, {how}.",
    "missing_cells": "In {column!r}, {cells!r} in {rows} counted as missing.",
    "below_detection": "In {column!r}, below_detection={rule!r} replaced {count:# cell}.",
    "detection_limit": "In {column!r}, where no limit was given, the smallest positive value, "
    "{limit:g}, stood for it.",
    "spellings_merged": "In {column!r}, spellings of one category were merged: {spellings:5}. "
    "To keep them apart, read the file with as_typed.",
    "codes_apart": "In {column!r}, codes that differ only in case or in raised and lowered "
    "digits are different categories: {codes!r}.",
    "matched": "{count:# row} matched a site by {name!r}.",
    "within_sites": "{count:# row lies/rows lie} within a site.",
    "site_columns_renamed": "Site columns whose names were taken became {names!r}.",
    "counted": "Counted {categories:# category/categories} of {category!r} in {units:# unit} of "
    "{unit!r}.",
    "unit_columns_renamed": "Columns whose names were taken became {names!r}.",
    "unit_centers": "The rows of {count:# unit} lie apart; their center was taken.",
}

ROUTINE = {
    "source": "Read {count:# row} from {name}.",
    "unicode": "The encoding is {encoding}.",
    "separator": "Cells are separated by {name}.",
    "only_layer": "Read {what} {name!r}.",
    "archive_member": "Read {name!r} from the archive.",
}
