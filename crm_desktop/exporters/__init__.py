"""Files out: records as JSON, CSV or vCard, and everything as one zip."""
