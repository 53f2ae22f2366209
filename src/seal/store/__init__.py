"""What Seal keeps on disk: the ledger, keys, route records, leases and receipt files."""
