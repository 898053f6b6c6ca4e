"""A task decides what a method may see of a graph, scores what comes out, and has the words for both.

The file `NAME.py` is the task NAME if it sets `TASK` to a subclass of `Task`. Pages read these files, so none may
import torch, and scikit-learn is imported where it is used.
"""
