"""The pages, in the order of the sidebar, which names them all before their code has loaded."""

from collections.abc import Callable

from crm_desktop.ui.core.feature import PageType, Place

PLACES: dict[str, Place] = {}


def _place(
    key: str, title: str, icon: str, section: str = "", *, is_urgent: bool = True
) -> Callable[[Callable[[], PageType]], Place]:
    return lambda load: PLACES.setdefault(key, Place(key, title, icon, section, is_urgent, load))


@_place("today", "Today", "sun")
def _today() -> PageType:
    from crm_desktop.ui.screens.today.page import TodayPage

    return TodayPage


@_place("contacts", "Contacts", "users")
def _contacts() -> PageType:
    from crm_desktop.ui.screens.lists.page import ContactsPage

    return ContactsPage


@_place("companies", "Companies", "building-2")
def _companies() -> PageType:
    from crm_desktop.ui.screens.lists.page import CompaniesPage

    return CompaniesPage


@_place("deals", "Deals", "handshake")
def _deals() -> PageType:
    from crm_desktop.ui.screens.deals.page import DealsPage

    return DealsPage


@_place("dashboard", "Dashboard", "chart-column")
def _dashboard() -> PageType:
    from crm_desktop.ui.screens.dashboard.page import DashboardPage

    return DashboardPage


@_place("inbox", "Waiting for you", "inbox", "Review")
def _inbox() -> PageType:
    from crm_desktop.ui.screens.suggestions import InboxPage

    return InboxPage


@_place("strangers", "Not yet contacts", "user-plus", "Review", is_urgent=False)
def _strangers() -> PageType:
    from crm_desktop.ui.screens.people.strangers import StrangersPage

    return StrangersPage


@_place("duplicates", "Duplicates", "merge", "Review", is_urgent=False)
def _duplicates() -> PageType:
    from crm_desktop.ui.screens.people.duplicates import DuplicatesPage

    return DuplicatesPage


@_place("agent", "Agent", "sparkles")
def _agent() -> PageType:
    from crm_desktop.ui.screens.agent.page import AgentPage

    return AgentPage


@_place("ask", "Ask", "bot")
def _ask() -> PageType:
    from crm_desktop.ui.screens.chat.page import AskPage

    return AskPage


@_place("team-agents", "Team agents", "shield-check")
def _team_agents() -> PageType:
    from crm_desktop.ui.screens.team_agents.page import TeamAgentsPage

    return TeamAgentsPage


@_place("settings", "Settings", "settings")
def _settings() -> PageType:
    from crm_desktop.ui.screens.settings.page import SettingsPage

    return SettingsPage
