"""Everything Qt, a folder per screen."""
