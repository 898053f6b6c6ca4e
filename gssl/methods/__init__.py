"""One file per method. Only `card` and `registry` can be imported without torch."""
