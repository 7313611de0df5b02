"""The shipped tables have the shape that their sources describe, and keep their credit."""

from dataclasses import astuple
from importlib.resources import files
from itertools import product

import pandas as pd

from fairlib import datasets
from tools.language_models.question_bank import question_bank


def test_grunfeld_has_twenty_years_of_each_of_eleven_firms():
    table = datasets.load_grunfeld()
    years = table.groupby("firm")["year"].apply(list)
    assert years.tolist() == [list(range(1935, 1955))] * 11
    assert (table[["invest", "value", "capital"]] > 0).all(axis=None)


def test_co2_is_weekly_and_in_time_order():
    table = datasets.load_co2()
    assert table["date"].iloc[0] == pd.Timestamp("1958-03-29")
    assert (table["date"].diff().iloc[1:] == pd.Timedelta(weeks=1)).all()
    assert table["co2"].count() == 2225


def test_penguins_keep_their_text_and_their_missing_values():
    table = datasets.load_penguins()
    species = table["species"].value_counts().to_dict()
    assert species == {"Adelie": 152, "Gentoo": 124, "Chinstrap": 68}
    assert table[["body_mass_g", "sex"]].isna().sum().tolist() == [2, 11]
    assert table["body_mass_g"].dtype == float


def test_the_question_bank_is_what_its_generator_makes():
    table = datasets.load_question_bank()
    assert list(table.itertuples(index=False, name=None)) == list(map(astuple, question_bank()))
    assert table[["question", "passage", "template"]].nunique().tolist() == [410, 60, 12]


def test_each_model_has_five_answers_in_text_for_each_prompt_and_question():
    table = datasets.load_model_answers()
    expected = product(
        ["flan-t5-base", "flan-t5-small"],
        ["bare", "instruction", "question_first"],
        sorted(datasets.load_question_bank()["question"]),
        range(5),
    )
    assert list(table.drop(columns="answer").itertuples(index=False, name=None)) == list(expected)
    assert {type(answer) for answer in table["answer"]} == {str}


def test_every_table_has_a_loader_and_a_credit():
    folder = files(datasets)
    tables = sorted(file.name for file in folder.iterdir() if file.name.endswith(".csv"))
    assert [f"load_{name.removesuffix('.csv')}" for name in tables] == datasets.__all__
    sources = (folder / "SOURCES.md").read_text()
    assert [name for name in tables if f"| `{name}` |" not in sources] == []
