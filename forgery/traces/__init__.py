"""Pure signal functions: pixels in, arrays out."""
