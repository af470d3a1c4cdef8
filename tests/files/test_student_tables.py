import re

import pytest
from helpers import TABLE

TABLES = {
    "clean": TABLE,
    "UTF-16 with a title": ("Exercise 3, by the attacker's side\n\n" + TABLE.upper()).encode("utf-16"),
    "pasted from a terminal": "```\nAttacker, Defender and Draw\n"
    + TABLE.replace("Draw", "\x1b[1mDraw\x1b[0m")
    + "```\n",
    "labels in the middle": "defender,row,attacker,draw\n0.307,1000 experiments,0.352,0.341\n"
    "0.29239,1000000 experiments,0.37201,0.3356\n0.29257,Probability,0.37166,0.33578\n",
    "in other words": TABLE.replace("Probability", "Exact probability")
    .replace("1000000 experiments", "1e6 runs")
    .replace("0.30700", "0.30700 (took 0.1 of a second)")
    + "Total 1001000 rolls\n",
    "from a data frame": "  row Attacker Draw Defender\n"
    + "".join(f"{n}  {row}\n" for n, row in enumerate(TABLE.splitlines()[1:])),
    "decimal commas": TABLE.replace(".", ","),
    "from a spreadsheet": ";Defender;Draw;Attacker\r\n1.000 experiments;0,307;0,341;0,352\r\n"
    "1.000.000 experiments;0,29239;0,3356;0,37201\r\n;;;\r\nProbability;0,29257;0,33578;0,37166\r\n",
    "as CSV": ",Attacker,Draw,Defender\n1000 experiments,0.352,0.341,0.307\n"
    '"1,000,000 experiments",0.37201,0.3356,0.29239\nProbability,0.37166,0.33578,0.29257\n',
    "with fractions and a remark": TABLE + "Exact  2890/7776 2611/7776 2275/7776\nThe exact row is from 7776 cases.\n",
}


@pytest.mark.parametrize("form", TABLES)
def test_a_right_table(verify, form):
    assert verify(TABLES[form], "")[:2] == (0, 1_001_000)


@pytest.mark.parametrize(
    ("old", "new", "status", "cause"),
    [
        ("0.37166   0.33578   0.29257", "0.25900   0.50400   0.23700", 1, "line 4: the exact row"),
        ("0.37166", "0.37165", 1, "should be 0.37166"),
        ("0.37166   0.33578   0.29257", "0.3717   0.3358   0.2926", 1, "five places"),
        ("0.37166   0.33578   0.29257", "0.61934   0.25476   0.12590", 1, "ties go to the attacker"),
        ("0.35200   0.34100   0.30700", "0.37166   0.33578   0.29257", 1, "line 2: no whole number"),
        ("0.37201   0.33560   0.29239", "0.35200   0.34100   0.30700", 1, "line 3: the outcome"),
        ("0.35200", "0.36200", 1, "do not add up"),
        ("0.37201", "0.372012", 1, "five decimals"),
        ("Probability          0.37166   0.33578   0.29257", "", 1, "lacks the row 'Probability'"),
        ("Probability ", "100000 experiments with my dice 0.61869 0.25500 0.12631\nProbability", 1, "line 4"),
        ("Probability ", "Probability from the formula 0.25900 0.50400 0.23700\nProbability", 1, "line 4"),
        ("Probability ", "100000 runs 62% 25% 13%\nProbability", 2, "line 4"),
        ("0.35200   0.34100   0.30700", "", 2, "line 2"),
        ("1000 experiments", "10^3 experiments", 2, "line 2"),
        ("0.34100", "NaN", 2, "line 2"),
        ("0.34100", "", 2, "line 2"),
        ("0.34100", "0.34l00", 2, "line 2"),
        ("0.34100", "-0.34100", 2, "line 2"),
        ("1000 experiments", "first try", 2, "line 2"),
        ("Draw", "", 2, "headings"),
    ],
)
@pytest.mark.parametrize("separator", ["  ", ","])
def test_a_wrong_table(verify, old, new, status, cause, separator):
    found, _, words = verify(re.sub("  +", separator, TABLE.replace(old, new)), "")
    assert found == status
    assert cause in words


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "--rules capital,wall", "--attack 3d70 --defend 1d1"])
def test_our_own_report_passes(cli, verify, options):
    assert verify(cli(f"report --seed 1 --trials 7,1000,300000 --exact {options}").out, options)[0] == 0


def table(header, labels, order=(0, 1, 2), gap="  "):
    figures = [line.split()[-3:] for line in TABLE.splitlines()[1:]]
    return "\n".join([header, *(gap.join([label, *(row[n] for n in order)]) for label, row in zip(labels, figures))])


ENGLISH = ("1000 experiments", "1000000 experiments", "Probability")
OTHER_WORDS = {
    "French": table("Attaquant Égalité Défenseur", ["1 000 essais", "1 000 000 essais", "Probabilité"]).replace(
        ".", ","
    ),
    "Japanese": table(",攻撃側,引き分け,防御側", ["1000回", "1000000回", "確率"], gap=","),
    "in another order": table("Puolustaja Hyökkääjä Tasapeli", ["n = 1000", "n = 1000000", "Tarkka"], (2, 0, 1)),
    "by who wins": table("Defender wins both | Tie | Attacker wins both", ENGLISH, (2, 1, 0), " | "),
    "by who loses": table("Attacker loses  Draw  Defender loses", ENGLISH, (2, 1, 0)),
    "with the trials in the labels": table(
        "Attacker Draw Defender", ["Simulation (1000 trials)", "1e6 runs", "Exact over 7776 rolls"]
    ),
    "by the score": table("2:0 1:1 0:2", ENGLISH),
}


@pytest.mark.parametrize("form", OTHER_WORDS)
def test_headings_in_other_words(verify, form):
    assert verify(OTHER_WORDS[form], "--trials 1000,1000000")[:2] == (0, 1_001_000)
    assert verify(OTHER_WORDS[form].replace("37166", "37160"), "")[0] == 1


def test_headings_that_name_the_sides_are_believed(verify):
    assert verify(table("Attacker wins both  Tie  Defender wins both", ENGLISH, (2, 1, 0)), "")[0] == 1


@pytest.mark.parametrize(
    "row",
    [
        "5000 experiments  None  None  None",
        "5000 experiments: too slow on my laptop",
        "1000 experiments  -  -  -",
        "Probability  nan  nan  nan",
        "5000 Versuche  NaN  NaN  NaN",
        "5000,1,0,0,0",
        "5000 games 61.8 % 25.6 % 12.6 %",
        "n=5000 3092 1278 630",
        "1 Mio. Versuche  0.37201  0.33560  0.29239",
    ],
)
def test_a_row_that_should_hold_figures_is_no_pass(verify, row):
    status, _, words = verify(f"{TABLE}{row}\n", "")
    assert (status, words[:7]) == (2, "line 5:")


def test_a_wrong_row_above_the_header_is_not_passed_over(verify):
    assert verify("5000 experiments 0.60000 0.30000 0.10000\n" + TABLE, "")[0] != 0


def test_remarks_on_the_rows_are_not_rows(verify):
    below = ["1000000 experiments took about a minute.", "1001000 rolls in all.", "7776 rolls were listed one by one."]
    below += ["Time: 0.01 s for 1000 trials, 0.95 s for 1000000 trials", "Cases 2890 2611 2275", "Made at 10:30:15"]
    assert verify("Took 0.01 s and 0.92 s\n" + TABLE + "\n".join(below), "")[:2] == (0, 1_001_000)


@pytest.mark.parametrize("row", ["5000  1  0  0", "Fraction 2000/7776 3000/7776 2776/7776"])
def test_a_row_of_whole_numbers_or_fractions_is_checked(verify, row):
    assert verify(TABLE + row, "")[0] == 1
