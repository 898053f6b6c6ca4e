"""The mixer computes label-free signals for each node (`signals`), and weighs them on validation labels (`mix`)."""
