"""Atomic, versioned folders under GSSL_HOME."""
