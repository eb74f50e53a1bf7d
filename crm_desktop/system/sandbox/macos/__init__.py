"""macOS: a Seatbelt profile that denies whatever it does not name."""
