"""Between imports the newer word stands, in whichever order they come."""

import os
from datetime import UTC, datetime

import pytest

from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.crm.records.employment import read_past_companies
from crm_desktop.services.features.undo import undo
from tests.importers.files import bring, contents, write
from tests.importers.test_records import LINKEDIN
from tests.support.mail import contact, edit

ANN = "ann@gmail.com"


@pytest.fixture
def files(tmp_path):
    """The oldest first."""
    texts = (
        "Person - ID,Person - Name,Person - Email,Person - Job title,Person - Organization,"
        f"Person - Update time\n7,Ann Lee,{ANN},Analyst,Acme,2019-05-01 10:00:00\n",
        f"{LINKEDIN}Ann,Lee,https://www.linkedin.com/in/ann,{ANN},Globex,Controller,15 Mar 2018\n",
        "Record ID,First Name,Last Name,Email,Job Title,Company Name,Create Date,"
        f"Last Modified Date\n1,Ann,Lee,{ANN},CFO,Initech,2017-01-01 09:00,2023-05-01 09:00\n",
    )
    paths = [write(tmp_path, f"{number}.csv", text) for number, text in enumerate(texts)]
    os.utime(paths[1], (downloaded := datetime(2021, 5, 1, tzinfo=UTC).timestamp(), downloaded))
    return paths


def career(store):
    past = read_past_companies(store, contact_at(store, ANN).id)
    ann = contact(store, ANN)
    return ann["title"], ann["employer"], ann["company"], sorted(each.name for each in past)


def test_the_order_makes_no_difference_to_a_career(store, files):
    oldest, middle, newest = files
    for order in (files, (newest, middle, oldest), (middle, newest, oldest)):
        for path in order:
            bring(store, path)
        assert career(store) == ("CFO", "Initech", "Initech", ["Acme", "Globex"])
        for _ in order:
            undo(store)
        assert not any(contents(store).values())


def test_what_is_typed_or_undated_is_not_weighed_by_age(store, files, tmp_path):
    oldest, middle, newest = files
    bring(store, middle)
    assert "Kept what a newer file says of 1 record." in bring(store, oldest).summary()
    bring(store, write(tmp_path, "mine.csv", f"Email,Job title\n{ANN},Treasurer\n"))
    assert contact(store, ANN)["title"] == "Treasurer"
    edit(store, "title", "Friend", ANN)
    bring(store, newest)
    assert career(store)[:3] == ("Friend", "Initech", "Initech")


def test_a_file_that_confirms_a_job_renews_it(store, files, tmp_path):
    oldest, middle, _ = files
    bring(store, oldest)
    bring(store, write(tmp_path, "again.csv", oldest.read_text().replace("2019", "2022")))
    bring(store, middle)
    assert career(store) == ("Analyst", "Acme", "Acme", ["Globex"])
