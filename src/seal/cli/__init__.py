"""The command line. It collects input and renders results; it decides nothing."""
