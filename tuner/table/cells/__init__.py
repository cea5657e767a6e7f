"""Read single cells as text, numbers or dates."""
