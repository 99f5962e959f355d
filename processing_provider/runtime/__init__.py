"""What runs an algorithm: its thread, its layers and its outputs."""
