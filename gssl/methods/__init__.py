"""Each method is one file, with its presets in a TOML file beside it. Those that train a network import torch."""
