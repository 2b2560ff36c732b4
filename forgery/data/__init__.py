"""Samples, data set readers, splits, synthesis and degradations."""
