"""The `gssl` command."""
