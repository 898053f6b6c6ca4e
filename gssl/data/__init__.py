"""This package defines `Graph` and provides the graphs that can be asked for by name.

Start with `graph` (the type) and `catalogue` (the names). The catalogue makes a graph with `synthetic` or `builtin`, or
has `download` fetch a benchmark's files for `readers`. `rewiring` changes a graph's edges, `splits` and `links` hold
out nodes and edges, and `stored` saves a graph for other processes. Users' own files are read by `gssl.importing`.
"""
