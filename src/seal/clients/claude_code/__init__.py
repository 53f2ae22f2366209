"""Claude Code: where it finds a server, how Seal overrides one, and the hooks that can answer for a person."""
