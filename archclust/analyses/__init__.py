"""What users call: `cluster`, and the analyses that build on it."""
