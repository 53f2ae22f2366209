"""The trusted core. It does no I/O and is handed the time and all randomness."""
