"""This package holds the `gssl` command."""
