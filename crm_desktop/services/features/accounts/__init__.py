"""Connected accounts: what they are, and how far each has been fetched."""
