import pytest

from crm_desktop.domain.employers import may_be_same_employer


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Corvath Government Affairs", "Corvath Gov Aff"),
        ("Corvath Government Affairs", "Corvath Govt. Affairs, Inc."),
        ("Corvath North America Corp.", "CNA"),
        ("Corvath North America", "Corvath NA"),
        ("Halvern Manufacturing International", "Halvern Mfg Int'l"),
        ("Northern Gas & Electric Company", "NG&E"),
        ("Northern Gas Company", "NGC"),
        ("University of Wexford", "Wexford University"),
        ("University of Wexford", "Univ. of Wexford"),
        ("Brightlake Labs", "Bright Lake Labs GmbH"),
        ("Müller Logistik", "Mueller Logistik"),
        ("Pellow Associates", "Pellow Assocaites"),
        ("Thornbury & Wickham", "Thornbury and Wickham LLP"),
    ],
)
def test_one_employer_however_it_is_written(one, other):
    assert may_be_same_employer(one, other) and may_be_same_employer(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Meta", "Metabase"),
        ("Stripe", "Strike"),
        ("Bank of America", "Bank of Austria"),
        ("First Solar", "First Data"),
        ("General Electric", "General Motors"),
        ("Acme Robotics", "Apex Robotics"),
        ("Studio 54", "Studio 541"),
        ("Initech", "Globex"),
    ],
)
def test_two_employers(one, other):
    assert not may_be_same_employer(one, other)
