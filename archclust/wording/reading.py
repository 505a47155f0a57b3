"""The words of the notes on reading, joining and counting."""

WARNINGS = {
    "summary_rows": "Left out {labels:# row} of totals, remarks or repeated column names, "
    "starting with {labels!r:5}.",
    "missing_code": "{column!r} is {value:g} in {rows}, which was taken as a value. If it means "
    "missing, list it in missing_values.",
    "uncounted": "{rows:# row has/rows have} no {name!r}, and went uncounted: {rows}.",
    "no_site": "{rows:#} of {total:# row} found no site, and {verb} kept without one: {rows}.",
    "unknown_keys": "{rows:#} of {total:# row} found no site, and {verb} kept without one: {rows}. "
    "No site has the {name!r} {keys!r}.",
    "overlapping_sites": "Where polygons overlap or touch, the smallest was taken: {rows}.",
}

CHOICES = {
    "encoding": "The encoding was taken to be {encoding}.",
    "layer": "Read {what} {name!r}. With layer, choose another: {others!r:30}.",
    "layer_unused": "layer was not used: the file holds one table.",
    "kml_folders": "All folders were read, and are named in {name!r}. Choose one with layer.",
    "gdal": "GDAL: {message}",
    "header_row": "The column names were taken from row {row}, and what is above it was skipped. "
    "If that is wrong, give header.",
    "units_row": "Row {row} holds units ({units!r:4}), and was skipped.",
    "row_names": "There is one name fewer than columns, so the first column is row names.",
    "repeated_names": "Repeated column names became {names!r}.",
    "unnamed_columns": "Columns without a name were called {names!r}.",
    "empty_rows": "Skipped {count:# empty row}.",
    "merged_cells": "{count:# cell} took the value of a merged cell above.",
    "decimal_commas": "Numbers have decimal commas.",
    "comma_guessed": "A comma was taken to mark {meaning}, as in {examples:3}. If not, give "
    "decimal.",
    "cells_read": "In {column!r}, {how}.",
    "missing_cells": "In {column!r}, {cells!r} in {rows} counted as missing.",
    "below_detection": "In {column!r}, below_detection={rule!r} replaced {count:# cell}.",
    "detection_limit": "In {column!r}, where no limit was given, the smallest positive value, "
    "{limit:g}, stood for it.",
    "spellings_merged": "In {column!r}, spellings of one category were merged: {spellings:5}.",
    "matched": "{count:# row} matched a site by {name!r}.",
    "within_sites": "{count:# row lies/rows lie} within a site.",
    "site_columns_renamed": "Site columns whose names were taken became {names!r}.",
    "counted": "Counted {categories:# category/categories} of {category!r} in {units:# unit} of "
    "{unit!r}.",
    "unit_columns_renamed": "Columns whose names were taken became {names!r}.",
    "unit_centers": "The rows of {count:# unit} lie apart; their center was taken.",
}

ROUTINE = {
    "unicode": CHOICES["encoding"],
    "separator": "Cells are separated by {name}.",
    "only_layer": "Read {what} {name!r}.",
    "archive_member": "Read {name!r} from the archive.",
}
