"""Vector layers."""
