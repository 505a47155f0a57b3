"""Files to tables: text, workbooks and GIS layers."""
