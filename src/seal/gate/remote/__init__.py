"""A server that is reached over Streamable HTTP. Nothing here is imported for a stdio server."""
