import pytest

from pytest_recjudge.relevance._checking import as_number, figure_fault, has_decimal_commas, quote_fault

TEXT = (
    "In FY23 we emitted 12,400.5 tonnes of CO₂e, a change of -5% on 2022. We didn’t buy ﬂoating credits.\n"
    "Sales were $1.2 million, and 300 sites used 7\xa0500 m³ of water.\nWaste (thousand tonnes) 41 38\n"
    "公司2023年用水3.5万吨。"
)
EMITTED = "In FY23 we emitted 12,400.5 tonnes of CO2e, a change of -5% on 2022."
SALES = "Sales were $1.2 million, and 300 sites used 7,500 m3 of water."


@pytest.mark.parametrize("quote", [EMITTED, SALES, "we didn't  buy\nfloating credits", "2023年用水3.5万吨"])
def test_a_quote_may_differ_in_typography(quote):
    assert quote_fault(quote, TEXT) is None


@pytest.mark.parametrize(
    "quote",
    [
        "We will reach net zero by 2030.",
        "we emitted 12,400 tonnes",
        "we emitted 124,005 tonnes",
        "400.5 tonnes of CO2e",
        "a change of 5% on 2022",
        "We did buy floating credits",
        "we emitted … floating credits",
        "2023年用水35万吨",
        "water",
        "…",
    ],
)
def test_an_invented_altered_or_empty_quote_is_rejected(quote):
    assert quote_fault(quote, TEXT)


@pytest.mark.parametrize(
    ("value", "unit", "year", "quote"),
    [
        ("12400.5", "tonnes of CO2e", "2023", EMITTED),
        ("−5", "per cent", "2022", EMITTED),
        ("1.2 million", "$", None, SALES),
        ("1.2", "million", None, SALES),
        ("7500", "m3", None, SALES),
        ("38", "thousand tonnes", None, "Waste (thousand tonnes) 41 38"),
        ("3.5", "万吨", "2023", "公司2023年用水3.5万吨"),
    ],
)
def test_a_figure_as_printed_stands(value, unit, year, quote):
    assert figure_fault(value, unit, year, quote, TEXT, "") is None


@pytest.mark.parametrize(
    ("value", "unit", "year", "quote", "fault"),
    [
        ("12,400", "tonnes", None, EMITTED, "figure"),
        ("12", "tonnes", None, EMITTED, "figure"),
        ("5", "%", None, EMITTED, "figure"),
        ("300", "tonnes", None, EMITTED, "figure"),
        ("12,400.5", "kg", None, EMITTED, "unit"),
        ("12,400.5", "tonnes", "2021", EMITTED, "year"),
        ("1.2", "$", None, "Sales were $1.2", "scale"),
        ("300", "million", None, SALES, "scale"),
        ("300", "%", None, SALES, "scale"),
        ("3.5", "吨", None, "公司2023年用水3.5万吨", "scale"),
    ],
)
def test_an_altered_figure_is_rejected(value, unit, year, quote, fault):
    assert fault in figure_fault(value, unit, year, quote, TEXT, "")


@pytest.mark.parametrize(
    ("text", "value", "whole", "short"),
    [
        ("Waste (thousand tonnes) 41 38", "38", "thousand tonnes", "tonnes"),
        ("Waste, in millions of tonnes 41 38", "38", "millions of tonnes", "tonnes"),
        ("用水量（万吨） 41 38", "38", "万吨", "吨"),
        ("We paid $1.2m in fines.", "1.2", "m", "$"),
        ("It holds 40k tonnes of clay.", "40", "k tonnes", "tonnes"),
    ],
)
def test_a_scale_in_a_tables_head_or_in_one_letter_may_not_be_lost(text, value, whole, short):
    assert figure_fault(value, whole, None, text, text, "") is None
    assert "scale" in figure_fault(value, short, None, text, text, "")


@pytest.mark.parametrize(
    ("value", "report", "number"),
    [
        ("1,240", "a rise of 2.5%", 1240),
        ("−12,400.5", "", -12400.5),
        ("12,5", "12,5", 12.5),
        ("1.240", "a rise of 2,5%", None),
        ("1,240", "1.200.000 t", None),
        ("1.2 million", "", None),
        ("four", "", None),
        ("10-15", "", None),
    ],
)
def test_a_value_becomes_a_number_only_where_that_is_no_guess(value, report, number):
    assert as_number(value, decimal_commas=has_decimal_commas(report)) == number
