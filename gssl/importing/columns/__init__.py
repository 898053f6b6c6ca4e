"""Each module here finds the columns that have one role, such as the label, and reads their cells."""
