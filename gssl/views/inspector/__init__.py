"""The inspector explains the selected node. It is no page of its own, but stands beside each page that shows nodes."""
