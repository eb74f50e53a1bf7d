"""Before mail is imported: confirm whose it is, and choose what to leave out."""

from datetime import date
from typing import cast

from PySide6.QtCore import QDate, Signal
from PySide6.QtWidgets import QCheckBox, QLayout, QLineEdit, QWidget

from crm_desktop.domain.text import counted
from crm_desktop.domain.values import BadValue, parse_address, parse_domain
from crm_desktop.importers.mail.survey import Survey
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.ui.common.checklist import ALWAYS_OUT, Checklist, listed
from crm_desktop.ui.kit import STRETCH, DateField, Dialog, FormField, column, label, row


class MailDialog(Dialog):
    confirmed = Signal(object)  # an ImportRequest

    def __init__(self, parent: QWidget, request: ImportRequest, known: frozenset[str]) -> None:
        super().__init__(parent, request.label, width=620)
        self._paths, self._known = request.paths, known
        self.found = label(role="secondary")
        self.addresses = Checklist(100)
        self.addresses.setAccessibleName("Your addresses")
        self.more_addresses = _line("Other addresses of yours")
        self.labels, self.domains = Checklist(132), Checklist(132)
        self.more_domains = _line("Other domains to leave out")
        self.is_limited, self.since = QCheckBox("Mail before"), DateField("Leave out mail before")
        self.since.setDate(QDate.currentDate().addYears(-3))
        self.since.setEnabled(False)
        self.is_limited.toggled.connect(self.since.setEnabled)
        self._label_choices = FormField("Labels and folders to leave out", self.labels)
        self.body.addLayout(column(self.found, 6, self._whose(), 10, self._what_stays_out()))
        self.add_cancel()
        self.start = self.add_button("Import", "primary", self._confirm)
        self.start.setFocus()
        self._recall(request)

    def _whose(self) -> QLayout:
        note = "Everyone you wrote to from them becomes a contact."
        if self._known:
            note = f"Already known: {', '.join(sorted(self._known))}."
        question = _question("Which addresses are yours?", note)
        return column(question, self.addresses, self.more_addresses)

    def _what_stays_out(self) -> QLayout:
        earlier = row(self.is_limited, self.since, STRETCH)
        return column(
            _question("Leave anything out?", ALWAYS_OUT),
            row(
                (self._label_choices, 1),
                (FormField("Domains to leave out", self.domains), 1),
                spacing=12,
            ),
            row((earlier, 1), (self.more_domains, 1), spacing=12),
        )

    def _recall(self, request: ImportRequest) -> None:
        """What was left out of an import that was stopped stays out when it goes on."""
        for choices, left_out in (
            (self.labels, request.without_labels),
            (self.domains, request.without_domains),
        ):
            choices.offer((value, "", False) for value in left_out)
            for value in left_out:
                choices.tick(value)
        if since := request.since:
            self.is_limited.setChecked(True)
            self.since.setDate(QDate(since.year, since.month, since.day))

    def show_survey(self, survey: Survey) -> None:
        count = counted(survey.messages, "message")
        self.found.setText(
            f"{count}{_span(survey)}"
            if survey.complete
            else f"Looking through it: {count} so far ({survey.fraction:.0%})"
        )
        candidates = [each for each in survey.candidates if each.address not in self._known]
        self.addresses.offer(
            (c.address, counted(c.messages, "message"), c.likely) for c in candidates
        )
        self.labels.offer((name, f"{number:,}", False) for name, number in survey.labels)
        self.domains.offer((name, f"{number:,}", False) for name, number in survey.domains)
        self.addresses.setVisible(self.addresses.count() > 0)
        self._label_choices.setVisible(self.labels.count() > 0)

    def _confirm(self) -> None:
        try:
            own = (
                *self.addresses.ticked(),
                *map(parse_address, listed(self.more_addresses.text())),
            )
            domains = (*self.domains.ticked(), *map(parse_domain, listed(self.more_domains.text())))
        except BadValue as error:
            self.show_error(str(error))
            return
        if not own and not self._known:
            self.show_error("Tick or type at least one address of yours.")
            return
        since = cast("date", self.since.date().toPython()) if self.is_limited.isChecked() else None
        self.confirmed.emit(ImportRequest(self._paths, own, self.labels.ticked(), domains, since))
        self.accept()


def _question(text: str, note: str) -> QLayout:
    return column(label(text, "strong"), label(note, "caption", wrap=True), spacing=2)


def _span(survey: Survey) -> str:
    months = dict.fromkeys(f"{at:%b %Y}" for at in (survey.first, survey.last) if at)
    return f", {' to '.join(months)}" if months else ""


def _line(purpose: str) -> QLineEdit:
    editor = QLineEdit(placeholderText=purpose)
    editor.setAccessibleName(purpose)
    return editor
