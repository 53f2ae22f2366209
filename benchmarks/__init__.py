"""Measurements. They assert nothing about time. Run them with `make bench`."""
