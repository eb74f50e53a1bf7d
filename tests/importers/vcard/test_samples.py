from crm_desktop.domain.incoming import IncomingRecord
from crm_desktop.importers.vcard.reading import read_vcards

DOE, IBM = "Mr. John Richter James Doe Sr.", "john.doe@ibm.com"
# For each card: name, first address, first phone, number of phones, employer, title, birthday.
EXPECTED = {
    "John_Doe_ANDROID": [
        "|john.doe@company.com||0|||",
        "|jane.doe@company.com||0|||",
        "Ñ Ñ Ñ Ñ Ñ|||0|||",
        f"{' '.join('Ñ' * 11)}||3456789|2|||",
        f"Ñ Ñ Ñ Ñ|bob@company.com||0|{'Ñ' * 12}||",
        f"ÑÑÑÑ|henry@company.com|55556666|1|{'Ñ' * 44}||",
    ],
    "John_Doe_BLACK_BERRY": ["John Doe||+961 23 456 789|1|Acme Solutions||"],
    "John_Doe_EVOLUTION": [
        f"Mr. John Richter, James Doe Sr.|{IBM}|905-666-1234|2|IBM|Money Counter|1980-03-22"
    ],
    "John_Doe_GMAIL": [
        f"Mr. John Richter, James Doe Sr.|{IBM}|905-555-1234|2|IBM|Money Counter|1980-03-22"
    ],
    "John_Doe_IPHONE": [f"{DOE}|{IBM}|905-555-1234|5|IBM|Money Counter|2012-06-06"],
    "John_Doe_LOTUS_NOTES": [
        f"Mr. Doe John I Johny|{IBM}|+1 (212) 204-34456|1|IBM|Generic Accountant|1980-05-21"
    ],
    "John_Doe_MAC_ADDRESS_BOOK": [
        f"Mr. John Richter,James Doe Sr.|{IBM}|905-777-1234|5|IBM|Money Counter|2012-06-06"
    ],
    "John_Doe_MS_OUTLOOK": [f"{DOE}|john.doe@ibm.cm|(905) 555-1234|2|IBM|Money Counter|1980-03-22"],
    "fullcontact": [
        "Prefix FirstName MiddleName LastName Suffix|home@example.com|555-555-1111|7"
        "|Organization1|Title1|2016-08-01"
    ],
    "gmail-list": [
        "Arnold Smith|asmithk@gmail.com||0|||",
        "Chris Beatle|chrisy55d@yahoo.com||0|||",
        "Doug White|dwhite@gmail.com||0|||",
    ],
    "gmail-single": [
        "Greg Dartmouth|gdartmouth@hotmail.com|555 555 1111|2|TheCompany|TheJobTitle|1960-09-10"
    ],
    "gmail-single2": [
        "VCard Test|email@example.com|5555551111|9|TheCompany|TheJobTitle|1912-06-23"
    ],
    "outlook-2003": ["John Doe III|jdoe@hotmail.com||0|Company, The|The Job Title|1980-03-21"],
    "outlook-2007": [
        "Mr. Michael Angstadt Jr.|mike.angstadt@gmail.com|(111) 555-1111|3"
        "|TheCompany|TheJobTitle|1922-03-10"
    ],
    "rfc2426-example": [
        "Frank Dawson|frank_dawson@lotus.com|+1 919-676-9515|1|Lotus Development Corporation||",
        "Tim Howes|howes@netscape.com|+1 415-937-3419|1|Netscape Communications Corp.||",
    ],
    "rfc6350-example": [
        "Simon Perreault|simon.perreault@viagenie.ca|+1 418-656-9254 ext. 102|2|Viagenie||"
    ],
    "thunderbird-MoreFunctionsForAddressBook-extension": [
        "John Doe|doe.john@hotmail.com|555-555-1111|3|TheOrganization|TheTitle|1970-09-21"
    ],
}


def records(shared, name):
    found = read_vcards(shared / f"samples/vcard/ezvcard-{name}.vcf")
    return [each for each in found if isinstance(each, IncomingRecord)]


def custom(record):
    return {column.label: str(value) for column, value in record.custom.items()}


def summary(record):
    value = record.values.get
    firsts = (value("email", [""])[0], value("phone", [""])[0], str(len(value("phone", ()))))
    work = (value("employer", ""), value("title", ""))
    return "|".join([value("name", ""), *firsts, *work, custom(record).get("Birthday", "")])


def test_every_sample(shared):
    assert {name: list(map(summary, records(shared, name))) for name in EXPECTED} == EXPECTED


def test_notes_tags_and_custom_fields(shared):
    (outlook,) = records(shared, "outlook-2003")
    assert outlook.note == "This is the note field!!\nSecond line\n\nThird line is empty"
    assert custom(outlook) == {
        "Birthday": "1980-03-21",
        "Salutation": "Mr.",
        "Role": "TheProfession",
        "Work address": "TheOffice, 123 Main St, Austin, TX, 12345, United States of America",
        "Website": "http://web-page-address.com",
        "Nickname": "Joey",
        "Department": "TheDepartment",
    }
    (gmail,) = records(shared, "John_Doe_GMAIL")
    assert '"AS IS"' in gmail.note
    assert custom(gmail)["Website"] == "http://www.ibm.com"
    (thunderbird,) = records(shared, "thunderbird-MoreFunctionsForAddressBook-extension")
    assert thunderbird.values["tags"] == ("category1", "category2", "category3")
