"""Writes models, results and the Space to the Hugging Face Hub."""
