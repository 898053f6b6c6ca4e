"""The Python interface. It works in the calling process and shares its store with the dashboard."""
