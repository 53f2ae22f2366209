"""The cockpit as a page on localhost."""
