"""Eight years of a founder's mail with the people of a world."""

import itertools
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime, formataddr, parseaddr

from tests.journey.world import YEAR, Job, Person, plain
from tests.support.mail import ME

FOUNDER = f"Sam Rivera <{ME}>"
_MY_SIGNATURE = "Sam Rivera\nFounder & CEO, Founder Labs\n+1 646 555 0001"
_SUBJECTS = "Pilot", "Pricing", "Catching up", "Intro", "Contract", "Next quarter", "Dinner"
_ASKS = "Could we find half an hour next week?", "Here is the proposal we discussed."
_ANSWERS = (
    "Thursday works. Could you send the deck beforehand?",
    "Thanks, I will take it to our CFO and come back to you.",
    "Looks good to me.",
)
_SIGNATURES = (
    "Best,\n{name}\n{title}\n{company}\nM: {mobile}",
    "-- \n{name} | {title} | {company}\n{switchboard}",
    "Kind regards,\n\n{name}\n{title}, {company}\nOffice: {switchboard}\nMobile: {mobile}\n\n"
    "This message is confidential. If you received it in error, please delete it.",
    "Cheers,\n{name}\n{title} at {company}\n{profile}",
    "Thanks,\n{name}\n{title}\n{company}",
)


@dataclass(frozen=True)
class Letter:
    message: EmailMessage
    to: str
    at: datetime
    label: str  # Inbox, Sent, Spam or Category Promotions
    signed: tuple[Person, Job] | None = None

    @property
    def is_personal(self):
        return self.label in ("Inbox", "Sent")

    def is_to(self, person):
        """From the founder."""
        return self.label == "Sent" and self.to in person.addresses


class Post:
    def __init__(self, world):
        self._world, self._random, self._ids = world, world.random, itertools.count()
        self._styles = {}
        self.letters = []
        for person in world.people:
            if world.chance(0.85):
                self._correspond(person)
        for quarter in range(32):
            self._unasked(world.now - YEAR * quarter / 4 - timedelta(days=1))

    def _correspond(self, person):
        world = self._world
        for job in person.jobs:
            for _ in range(self._random.choice([0, 1, 1, 2])):
                span = job.end - job.start - timedelta(days=2)
                self._thread(person, job, job.start + span * self._random.random())
        if world.chance(0.45):
            self._thread(
                person, person.jobs[-1], world.now - timedelta(self._random.uniform(2, 28))
            )
        if person.free_address:
            at = world.now - YEAR * self._random.uniform(0.1, 7)
            them = formataddr((person.signs, person.free_address))
            first = self._mine(them, at, "Dinner")
            self._reply(them, first, "Count me in!\n\nSent from my iPhone")

    def _thread(self, person, job, at):
        them, world = self._header(person, job), self._world
        first = self._mine(them, at, self._random.choice(_SUBJECTS))
        if world.chance(0.15):
            return
        body = f"{self._random.choice(_ANSWERS)}\n\n{self._signature(person, job)}"
        if world.chance(0.2):
            body += self._forwarded(self._random.choice(world.people), at)
        answer = self._reply(them, first, body, (person, job))
        if (aide := person.assistant) and job is person.jobs[-1]:
            body = f"{person.name}, our {job.title}, asked me to find a time.\n\n"
            body += self._signature(aide, aide.jobs[0])
            hers = self._header(aide, aide.jobs[0])
            answer = self._reply(hers, answer, body, (aide, aide.jobs[0]), Cc=them)
        if world.chance(0.4):
            self._reply(FOUNDER, answer, f"Great, thank you.\n\n{_MY_SIGNATURE}")

    def _header(self, person, job):
        names = [person.signs] * 3
        if not person.native:
            names += [f"{person.family}, {person.given}", plain(person.name)]
        name = self._styles.setdefault(job.address, self._random.choice(names))
        return formataddr((name, job.address))

    def _signature(self, person, job):
        style = self._styles.setdefault(person, self._random.choice(_SIGNATURES))
        return style.format(
            name=", ".join(filter(None, (person.signs, person.credential))),
            title=job.title,
            company=self._random.choice(job.company.spellings),
            switchboard=job.company.switchboard,
            mobile=person.mobile,
            profile=person.profile,
        )

    def _forwarded(self, author, at):
        job = author.job_at(at)
        return (
            "\n\n---------- Forwarded message ---------\n"
            f"From: {author.signs} <{job.address}>\nDate: {at:%a, %b %d, %Y at %H:%M}\n"
            f"Subject: Figures\n\nThe figures are attached.\n\n{self._signature(author, job)}"
        )

    def _mine(self, to, at, subject):
        body = f"Hi,\n\n{self._random.choice(_ASKS)}\n\n{_MY_SIGNATURE}"
        return self._post(FOUNDER, to, at, subject, body, "Sent")

    def _reply(self, sender, earlier, body, signed=None, **headers):
        old, text = earlier.message, earlier.message.get_content()
        if self._world.chance(0.3):  # as Outlook quotes
            body += f"\n\n{'_' * 32}\nFrom: {old['From']}\nSent: {earlier.at:%A, %B %d, %Y %H:%M}\n"
            body += f"To: {old['To']}\nSubject: {old['Subject']}\n\n{text}"
        else:
            body += f"\n\nOn {earlier.at:%a, %b %d, %Y at %H:%M} {old['From']} wrote:\n"
            body += "".join(f"> {line}\n" for line in text.splitlines())
        to, label = (str(old["From"]), "Sent") if sender == FOUNDER else (FOUNDER, "Inbox")
        headers["References"] = f"{old['References'] or ''} {old['Message-ID']}".strip()
        subject = "Re: " + old["Subject"].removeprefix("Re: ")
        at = earlier.at + timedelta(hours=3)
        return self._post(sender, to, at, subject, body, label, signed, **headers)

    def _unasked(self, at):
        firm = self._random.choice(self._world.companies)
        body = f"Our news.\n\nPat Doyle\nHead of Marketing\n{firm.name}\n\nUnsubscribe"
        bulk = {"List-Unsubscribe": f"<mailto:leave@{firm.domain}>"}
        sender = formataddr((f"Pat from {firm.short}", f"pat@{firm.domain}"))
        self._post(sender, ME, at, "This quarter", body, "Category Promotions", **bulk)
        if self._world.chance(0.2):
            self._post("Prize Desk <win@lucky.example>", ME, at, "You won", "Claim it.", "Spam")

    def _post(self, sender, to, at, subject, body, label, signed=None, **headers):
        message = EmailMessage()
        headers |= {"From": sender, "To": to, "Subject": subject, "Date": format_datetime(at)}
        for name, value in (headers | {"Message-ID": f"<{next(self._ids)}@post.example>"}).items():
            message[name] = value
        message.set_content(body)
        self.letters.append(letter := Letter(message, parseaddr(to)[1], at, label, signed))
        return letter
