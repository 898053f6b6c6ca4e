"""The panels that the Train page shows for each method. They may read the true labels, and never affect training."""
