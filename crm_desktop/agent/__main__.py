"""The child's entry point. It is already confined when this runs."""

from crm_desktop.agent.model import run_loop
from crm_desktop.agent.recipes import run_recipe
from crm_desktop.agent.researcher import research
from crm_desktop.agent.rpc_client import serve
from crm_desktop.agent.web_researcher import research_web

serve(
    {
        "run_loop": run_loop,
        "run_recipe": run_recipe,
        "research": research,
        "research_web": research_web,
    }
)
