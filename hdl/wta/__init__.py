"""Winner-take-all circuits and switch arbiters, after Brown (1991), chapters 2 and 4."""
