"""Files as people save them give the clean file's table, or a message that names the cause."""

import csv
import io
import re
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest

from llp.exceptions import SpreadsheetError
from llp.spreadsheet import EXAMPLE, interpret, read_sheet
from llp.spreadsheet.values import read_dates, read_numbers

CLEAN = EXAMPLE.read_text()
ROWS = list(csv.reader(io.StringIO(CLEAN)))


@pytest.fixture
def load(tmp_path):
    def load(content, target="fruit", name="data.csv", encoding=None, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return interpret(read_sheet(path, target, encoding=encoding), **options)

    return load


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def dates(pattern):
    return re.sub(r"\d{4}-\d\d-\d\d", lambda match: date.fromisoformat(match[0]).strftime(pattern), CLEAN)


def beside_labels(values, name="v", separator="\t"):
    """One column under test, a plain one, and labels."""
    rows = [(name, "plain", "fruit"), *((v, i % 3, "ab"[i % 2]) for i, v in enumerate(values))]
    return "\n".join(separator.join(map(str, row)) for row in rows)


VARIANTS = {
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "\n".join('"' + '","'.join(row) + '"' for row in ROWS).replace(".", ","),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n,,,,,,,\n" + CLEAN.replace("\n", "\n\n , ,,,,,,\n", 9),
    "title": "Fruit, autumn; by row\n\n" + CLEAN,
    "title that is the target": "fruit,,,,,,,\n" + CLEAN,
    "upper-case header": CLEAN.replace(CLEAN.split("\n")[0], CLEAN.split("\n")[0].upper()),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "no trailing separators": CLEAN.replace(",\n", "\n"),
    "repeated header": CLEAN + CLEAN.split("\n")[0],
    "columns reversed": "\n".join(",".join(row[::-1]) for row in ROWS),
    "pandas' index": pd.read_csv(EXAMPLE).to_csv(),
    "missing as NA": CLEAN.replace(",,", ",N/A,"),
    "categories in other cases": CLEAN.replace("red", "RED", 20),
    **{
        pattern: dates(pattern)
        for pattern in ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", '"%B %d, %Y"', "%Y%m%d"]
    },
}


@pytest.fixture(scope="module")
def clean():
    return interpret(read_sheet(EXAMPLE, "fruit"))


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_table(load, clean, variant):
    table = load(VARIANTS[variant])
    np.testing.assert_array_equal(table.X, clean.X)
    np.testing.assert_array_equal(table.y, clean.y)
    assert table.classes == ["apple", "pear", "quince"]


def test_a_workbook_gives_the_clean_table(load):
    typed = pd.read_csv(EXAMPLE, dtype={"id": str}, parse_dates=["picked"]).astype(object)
    rows = [["Harvest"], [], ROWS[0], *typed.where(typed.notna(), None).to_numpy().tolist()]
    table = load(workbook([["Notes"]], rows), name="data.XLSX")
    np.testing.assert_array_equal(table.X, load(CLEAN).X)
    assert table.sheet.cells.loc[4].tolist() == ROWS[1]


def test_the_example_is_read_as_meant(load):
    table = load(CLEAN)
    assert [c.kind for c in table.columns] == ["left out", "date", *["number"] * 4, "category", "target"]
    assert "identifier" in table.columns[0].remark
    assert table.columns[3].values.tolist() == [float(row[3]) for row in ROWS[1:]]


def test_only_an_empty_cell_is_unlabeled(load):
    table = load("x,fruit\n1.5,NA\n2,None\n3,-1\n4, \n5,none \n6,None\n7,nan")
    assert [table.classes[code] if code >= 0 else "" for code in table.y] == [
        "NA",
        "None",
        "-1",
        "",
        "None",
        "None",
        "nan",
    ]


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("-1.5e-3", -0.0015, np.nan),
        ("1,234", 1234, 1.234),
        ("0,234", np.nan, 0.234),
        ("1.234,5", np.nan, 1234.5),
        ("1\u00a0234,5 €", np.nan, 1234.5),
        ("1'234.5", 1234.5, np.nan),
        ("($1,200.50)", -1200.5, np.nan),
        ("−7", -7, -7),
        ("7-", -7, -7),
        (".5", 0.5, np.nan),
        ("12 %", 0.12, 0.12),
        ("3 kg", 3, 3),
        ("1.2.3", np.nan, np.nan),
        ("1e999", np.nan, np.nan),
    ],
)
def test_numbers(text, point, comma):
    np.testing.assert_array_equal(read_numbers(pd.Series([text])).iloc[0], [point, comma])


@pytest.mark.parametrize(
    ("text", "days"),
    [("1970-01-03T12:00:00+06:00", 2.25), ("3 Jan 1970", 2), ("13/1/1970 6:00 PM", 12.75), ("06:00", 0.25)],
)
def test_dates(text, days):
    assert read_dates(pd.Series([text])).dmy[0] == days


@pytest.mark.parametrize(
    ("values", "name", "kind"),
    [
        (range(40), "v", "left out"),
        ([7, 300, 52, 9], "customerID", "left out"),
        ([f"P-{i * 37 % 101}" for i in range(40)], "v", "left out"),
        ([f"Name{i} Family{i}" for i in range(40)], "v", "left out"),
        ([f"{i * 7919 % 99991:06}" for i in range(40)], "v", "left out"),
        ([i * 7919 % 99991 for i in range(40)], "amount paid", "number"),
        ([i / 4 for i in range(40)], "v", "number"),
        ([1, 2, 3] * 10, "v", "number"),
        ([1, 2, 3] * 10, "shop_id", "category"),
        (["yes", "no"] * 10, "v", "category"),
        ([f"the parcel came on day{i} again" for i in range(40)], "v", "text"),
    ],
)
def test_kinds(load, values, name, kind):
    assert load(beside_labels(values, name)).columns[0].kind == kind


@pytest.mark.parametrize("values", [["1", "2", "3+", "2"] * 5, ["01234", "99501"] * 5])
def test_numbers_taken_for_categories_are_pointed_out(load, values):
    column = load(beside_labels(values)).columns[0]
    assert (column.kind, column.surprising) == ("category", True)


@pytest.mark.parametrize(
    ("values", "message", "option", "first"),
    [
        (["1,234", "17", "2,500"], "'1,234' in row 2.*--decimal", {"decimal": ","}, 1.234),
        (["01/02/1970", "03/04/1970"], "'01/02/1970' in row 2.*--date-order", {"date_order": "dmy"}, 31),
        ([*np.arange(12) + 0.5, "<5"], "row 14 has '<5'.*--numeric", {"numeric": ["V"]}, 0.5),
        ([*np.arange(12) + 0.5, "7,5"], "row 14 has '7,5'", {"numeric": "v"}, 0.5),
        ([*(f"{i} kg" for i in range(12)), "500 g"], "row 14 has '500 g'", {"numeric": "v"}, 0),
    ],
)
def test_ambiguity_is_named_and_an_option_settles_it(load, values, message, option, first):
    with pytest.raises(SpreadsheetError, match=message):
        load(beside_labels(values))
    assert load(beside_labels(values), **option).columns[0].values.iloc[0] == first


def test_another_column_settles_the_decimal_mark(load):
    assert load("a;b;fruit\n1.234;0,5;x\n17;1,5;y").X.tolist() == [[1234, 0.5], [17, 1.5]]


def test_an_old_encoding_is_pointed_out_or_given(load):
    content = "x,fruit\n1.5,pêche\n2,poire"
    table = load(content.encode("cp1252"))
    assert "pêche" in table.classes
    assert "--encoding" in table.sheet.notes[0]
    assert "слива" in load("x,fruit\n1.5,слива\n2,a".encode("cp1251"), encoding="cp1251").classes


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("\ufeff \n,,\n", {}, "is empty"),
        ("x,fruit\n", {}, "no rows"),
        ("x;y\n1;2", {}, "no column 'fruit'. Its columns are 'x', 'y'"),
        ("x fruit\n1 a", {}, "only one column"),
        ("x,fruit\n1,\n2,", {}, "no labels"),
        ("x,fruit\n1,a\n2,A", {}, "only one class"),
        ("x,fruit,fruit\n1,a,b", {}, "2 columns named"),
        ("x,fruit\n1,a\n2,5,b", {}, "Row 3 .* has 3 cells"),
        ('x,fruit\n1,a\n2,"b\n3,c\n', {}, "Row 3 .* never closed"),
        ("id,fruit\n1,a\n2,b", {}, "no column to learn from.*identifier"),
        (CLEAN, {"ignore": ["colour"]}, "no column 'colour'"),
        (CLEAN, {"ignore": ["fruit"]}, "is the target"),
        (CLEAN, {"encoding": "klingon"}, "not an encoding"),
        (b"\x89PNG\0\0\0", {}, "is not .* text"),
        (CLEAN, {"name": "data.xlsx"}, "not a readable xlsx"),
        (CLEAN, {"name": "data.xls"}, "Save it as CSV or xlsx"),
        ("x,fruit\n" + "1,a\n" * 200_001, {}, "more than 200,000 rows"),
        ("x," * 2000 + "fruit\n1", {}, "more than 2,000 columns"),
        ("x,fruit\n" + "".join(f"1,c{i}\n" for i in range(101)), {}, "101 classes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_named(load, content, options, message):
    with pytest.raises(SpreadsheetError, match=message):
        load(content, **options)


@pytest.mark.parametrize(
    ("last", "n_rows"), [("Total,6,", 3), ("SUM:,6,", 3), ("Total,6,a", 4), ("d,6,", 4), ("Total,,", 4)]
)
def test_a_closing_row_of_totals_is_left_out_and_named(tmp_path, last, n_rows):
    (tmp_path / "t.csv").write_text(f"name,x,kind\np,1,a\nq,2,b\nr,3,\n{last}\n")
    sheet = read_sheet(tmp_path / "t.csv", "kind")
    assert len(sheet.cells) == n_rows
    assert any("Row 5 looks like a row of totals" in note for note in sheet.notes) == (n_rows == 3)
