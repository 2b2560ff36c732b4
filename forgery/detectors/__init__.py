"""Detectors turn a picture into an analysis."""
