"""Results as layers and tables, written whole or not at all."""
