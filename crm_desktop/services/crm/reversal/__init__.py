"""Takes change sets back, for undo, redo and Separate. Start with `revert.Reversal`."""
