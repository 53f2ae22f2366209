"""The wrapper process that stands between a client and a server."""
