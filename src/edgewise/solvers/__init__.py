"""Optimisation. Arrays in, arrays out: no names, no tables, no printing."""
