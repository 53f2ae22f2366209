"""Turns results into listings and sheets, once for the page and the terminal app."""
