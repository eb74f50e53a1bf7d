"""The tool that searches all the mail that a run may read."""

from crm_desktop.host.run import Access, Run
from crm_desktop.host.tools.reading import SEARCH_RESULTS, show_mail
from crm_desktop.host.tools.registry import Audience, tool
from crm_desktop.protocol import reading as api
from crm_desktop.services.features.research.history_lookups import mail_matching


@tool(Access.READ, Audience.MCP)
def search_mail(run: Run, request: api.SearchMail) -> api.RecordHistory:
    return show_mail(run, mail_matching(run.store, run.reach, request.text, SEARCH_RESULTS))
