"""Scores forgery detectors on public data sets."""
