"""Which calls pass, which are allowed, asked about or denied. `document` builds a policy and `judge` applies it."""
