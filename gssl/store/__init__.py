"""Keeps results in atomic, versioned folders under GSSL_HOME."""
