"""Three small real tables for the lessons. SOURCES.md, beside them, has credits and licences."""

from importlib.resources import files
from typing import Any

import pandas as pd

__all__ = ["load_co2", "load_grunfeld", "load_penguins"]


def load_grunfeld() -> pd.DataFrame:
    """Load the yearly investment of 11 US firms, 1935 to 1954: a table with groups.

    From Yehuda Grunfeld's thesis, as recreated by Kleiber and Zeileis. Public domain.

    Returns
    -------
    DataFrame
        ``invest`` (gross investment), ``value`` (market value) and ``capital`` (plant and
        equipment), all at 1947 prices, with ``firm`` and ``year``.

    Examples
    --------
    >>> load_grunfeld().shape
    (220, 5)
    """
    return _read("grunfeld.csv")


def load_co2() -> pd.DataFrame:
    """Load weekly carbon dioxide at Mauna Loa, 1958 to 2001: a table in time order.

    Measured by C. D. Keeling and T. P. Whorf. Public domain.

    Returns
    -------
    DataFrame
        ``date``, oldest first, and ``co2`` in parts per million, NaN in weeks with no reading.

    Examples
    --------
    >>> load_co2().dropna().shape
    (2225, 2)
    """
    return _read("co2.csv", parse_dates=["date"], date_format="%Y%m%d")


def load_penguins() -> pd.DataFrame:
    """Load measurements of 344 Antarctic penguins: a table with text and missing values.

    Collected by Kristen Gorman and the Palmer Station Long Term Ecological Research programme,
    and published as a table by Allison Horst, Alison Hill and Kristen Gorman. CC0.

    Returns
    -------
    DataFrame
        ``species``, ``island`` and ``sex`` as text, four body measurements with their units in
        their names, and ``year``.

    Examples
    --------
    >>> load_penguins().shape
    (344, 8)
    """
    return _read("penguins.csv")


def _read(name: str, **options: Any) -> pd.DataFrame:
    with (files(__name__) / name).open("rb") as file:
        return pd.read_csv(file, **options)
