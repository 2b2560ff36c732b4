"""Plain PyTorch modules: tensors in, tensors out."""
