"""This package turns users' own files into a `Graph`, with a report of what was read, merged, filled and ignored.

Start with `reading`, which runs these steps:

    ImportRequest      the files, and the options that override a guess                    request
    -> raw cells       text, Excel or Parquet, not yet known to be a table                 formats/
    -> GraphTables     an edge table and a node table, however the edges were listed       layouts/, tables/
    -> ImportPlan      which column is the source, target, id, label, split or a feature   plan, columns/
    -> Graph, Report   rows joined by id, labels and features encoded                      build

GraphML and its like give `GraphTables` at once, and an `.npz` or `.mat` the graph. `embeddings` reads embeddings that
were trained elsewhere with the same parts.

Every step writes to an `ImportLog`, also what it leaves out. Where a file can be read in two ways, the step records an
ambiguity that names the option for each way.
That stops an import, while a preview goes on with the likelier one.

Only `request`, `option_values`, `log` and `files` can be imported without loading pandas or Arrow.
"""
