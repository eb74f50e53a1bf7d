"""Links to people's public profiles."""

import re
from urllib.parse import quote, unquote, urlsplit

_LINKEDIN = re.compile(
    r"(?<![\w.@/-])(?:https?://)?(?:[a-z]{1,3}\.)?linkedin\.com/(?:comm/|mwlite/)?in/([\w%-]{2,200})",
    re.IGNORECASE,
)
# Mail filters rewrite links, and carry the real one in a parameter.
_WRAPPED = re.compile(r"[?&](?:url|q)=(https?%3A[^&\s>]{1,600})", re.IGNORECASE)
_SOCIAL = re.compile(
    r"(?:linkedin\.com/company|github\.com|x\.com|facebook\.com|instagram\.com|bsky\.app/profile"
    r"|crunchbase\.com/(?:person|organization)|youtube\.com(?:/c|/channel)?)/@?[\w.-]{1,100}"
)
# Pages of the network itself, some of which name an account only in their query.
_NOT_ACCOUNTS = {
    *("share", "share.php", "sharer", "sharer.php", "intent", "home", "login", "search"),
    *("profile.php", "watch", "playlist", "results", "channel", "explore"),
}


def link_key(url: str) -> str:
    """What two spellings of one link share."""
    bare = re.sub(r"^(?:https?://)?(?:www\.|m\.)?", "", url.strip().lower())
    return re.sub(r"^twitter\.com", "x.com", bare).rstrip("/")


def social_url(url: str) -> str | None:
    """An account on a well-known network, in canonical form. Not a post, nor a share button."""
    key = link_key(bare := re.split("[?#]", url)[0].strip())
    if not _SOCIAL.fullmatch(key) or handle_of(key) in _NOT_ACCOUNTS:
        return None
    if key.startswith("youtube.com/channel/"):  # Unlike a handle, its id is case-sensitive.
        key = f"youtube.com/channel/{bare.rstrip('/').rpartition('/')[2]}"
    return f"https://{key}"


def handle_of(url: str) -> str:
    return unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2]).removeprefix("@")


def linkedin_url(text: str) -> str | None:
    """The first personal LinkedIn profile in the text, in its canonical form."""
    if "linkedin.com" not in text.lower():
        return None
    profile = _LINKEDIN.search(_WRAPPED.sub(lambda link: f" {unquote(link[1])} ", text))
    if not profile:
        return None
    return f"https://www.linkedin.com/in/{quote(unquote(profile[1]).lower(), safe='')}"
