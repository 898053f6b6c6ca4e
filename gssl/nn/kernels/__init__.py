"""This package holds the fast algebra behind the layers and losses. Tests check each kernel against a plain version."""
