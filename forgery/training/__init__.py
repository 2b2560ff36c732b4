"""Recipes, losses and the one training loop."""
