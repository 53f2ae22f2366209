"""The cockpit as a terminal app."""
