"""Users' own files as a `Graph`. Only `request` is light to import; start from `reading` or `embeddings`."""
