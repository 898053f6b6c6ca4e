"""The fast algebra behind the layers and losses. The tests check each kernel against a plain version."""
