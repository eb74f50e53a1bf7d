"""Works the queue of research tasks.

Start at `dispatcher`, which claims tasks and saves their results. `stages` has the handler for each
kind of task: mail, then the web, then a model.
"""
