"""Manages what people keep in the store: their imports, and the rules for deleting and evicting."""
