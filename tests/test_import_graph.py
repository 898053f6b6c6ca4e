"""Tests the package's import graph. `lint-imports` checks its layers."""

import grimp
import networkx as nx

# The documented `Graph.from_*` and `Graph.to_pyg` import these when they are called.
CONVERSIONS = [("gssl.data.graph", "gssl.data.convert"), ("gssl.data.graph", "gssl.importing.reading")]


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count, and those for type checking do not."""
    package = grimp.build_graph("gssl", exclude_type_checking_imports=True, cache_dir=None)
    imports = nx.DiGraph({module: package.find_modules_directly_imported_by(module) for module in package.modules})
    for importer, imported in CONVERSIONS:
        imports.remove_edge(importer, imported)
    assert [circle for circle in nx.strongly_connected_components(imports) if len(circle) > 1] == []
