"""The NumPy core: arrays in, arrays out, one module per algorithm."""
