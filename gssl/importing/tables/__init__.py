"""These are the importer's data structures: columns of cells, tables of columns, and their headers."""
