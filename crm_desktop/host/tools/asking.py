"""The tool that asks the founder. Whoever runs the loop puts the question to them."""

from crm_desktop.host.run import Access, Run
from crm_desktop.host.tools.registry import Audience, tool
from crm_desktop.protocol import model as api


@tool(Access.ASK, Audience.BUILDER)
def ask_question(run: Run, request: api.AskQuestion) -> api.Asked:
    return api.Asked()
