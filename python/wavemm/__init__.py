"""Matrix multiplication with no slow shapes."""
