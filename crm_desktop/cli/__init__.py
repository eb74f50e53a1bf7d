"""The command line, which also starts the window.

Start at `main`, which declares every command. `commands` has what each one does, and `console`
prints results and progress.
"""
