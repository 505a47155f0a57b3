"""What lies beneath the finds on a map: coasts and rivers, and the user's own layers."""
