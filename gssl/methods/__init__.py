"""Each method is one file, with its presets in a TOML file beside it. The files of methods import torch."""
