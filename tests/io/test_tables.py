import csv
import json
import tempfile
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import write_csv

from branchwise import InputError
from branchwise.data.corpus import concatenate, read_windows
from branchwise.data.options import DataOptions
from branchwise.data.reader import DataReader

CLEAN = [("green tea", "Food > Tea"), ("saw, large", "Tools > Saws")]

words = st.text("ab1 ,;\"'é茶=#\\", min_size=1, max_size=8).map(lambda text: " ".join(text.split())).filter(bool)
cells = words | st.sampled_from(["011", "1.10", "NA", "null", "1e5", "TRUE", "2024-01-02"])
tables = st.lists(st.tuples(cells, cells), min_size=1, max_size=5)


def read_corpus(path, **source):
    return concatenate(read_windows(DataReader(**source).open(path, None, DataOptions())))


def read(path, **source):
    corpus = read_corpus(path, **source)
    return list(zip(corpus.texts, corpus.written_labels, strict=True))


def write_xlsx(path, rows, sheets_before=()):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as workbook:
        for name in sheets_before:
            workbook.add_worksheet(name).write(0, 0, "nothing here")
        sheet = workbook.add_worksheet("Rows")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return path


def write_xls(path, rows):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Rows")
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(number, column, cell)
    workbook.save(path)


@settings(max_examples=25)
@given(tables)
def test_every_format_gives_the_same_examples(rows):
    frame, table = pd.DataFrame(rows, columns=["text", "label"]), [("text", "label"), *rows]
    writers = {
        "comma.csv": lambda path: write_csv(path, table),
        "semicolon.csv": lambda path: write_csv(path, table, delimiter=";"),
        "quoted.csv": lambda path: write_csv(path, table, quoting=csv.QUOTE_ALL),
        "rows.tsv": lambda path: write_csv(path, table, delimiter="\t"),
        "rows.jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
        "lines.json": lambda path: frame.to_json(path, orient="records", lines=True, force_ascii=False),
        "array.json": lambda path: frame.to_json(path, orient="records", indent=2),
        "rows.xlsx": lambda path: write_xlsx(path, table),
        "rows.xls": lambda path: write_xls(path, table),
        "rows.ods": lambda path: frame.to_excel(path, index=False, engine="odf"),
        "rows.parquet": frame.to_parquet,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, write in writers.items():
            write(Path(folder, name))
            assert read(Path(folder, name)) == rows, name


@given(
    tables,
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([[], [["Catalogue 2025"]], [["Catalogue, by text", ""], []]]),
    st.sampled_from([("text", "label"), ("TEXT", "Label "), ("\ufefftext", "label")]),
    st.sampled_from([[], [[]], [["", ""], []]]),
)
def test_the_way_a_file_was_saved_changes_nothing(rows, delimiter, line_end, titles, header, blanks):
    with tempfile.TemporaryDirectory() as folder:
        saved = [*titles, header, rows[0], *blanks, *rows[1:], *blanks]
        assert read(write_csv(Path(folder, "rows.csv"), saved, delimiter=delimiter, lineterminator=line_end)) == rows


def test_numbers_are_the_text_that_a_person_sees(tmp_path):
    assert read(write_xlsx(tmp_path / "a.xlsx", [("text", "label"), (1.5, 111110)])) == [("1.5", "111110")]
    (tmp_path / "a.jsonl").write_text('{"text": 1e3, "label": 1.10}')
    assert read(tmp_path / "a.jsonl") == [("1e3", "1.10")]
    pd.DataFrame({"text": ["a", "b"], "label": [111110, None]}).to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == [("a", "111110"), ("b", "")]


def test_a_sheet_is_chosen_by_name(tmp_path):
    path = write_xlsx(tmp_path / "a.xlsx", [["Title"], [], ("Text", "Label"), *CLEAN], sheets_before=["Notes"])
    assert read(path, sheet="rows") == CLEAN
    with pytest.raises(InputError, match="sheet chooses among: Notes, Rows"):
        read(path)


def test_line_numbers_count_the_lines_inside_cells(tmp_path):
    path = write_csv(tmp_path / "a.csv", [["Title"], ("text", "label"), ("two\nlines", "a"), [], ("next", "b")])
    assert read_corpus(path).lines == [3, 6]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "text,lable\ntea,a\n", 'Did you mean label_columns "lable"'),
        ("a.csv", "text,label,label\ntea,a,b\n", "several columns named"),
        ("a.csv", "text,label\ntea,a\nsaw, large,b\n", "line 3: 3 cells"),
        ("a.csv", f"text,label\n{'é' * 600_000},a\n", "line 2: .* limit of 1 MiB"),
        ("a.csv", f"text,label\n{'x' * 3_000_000},a\n", "line 2: .* limit of 1 MiB"),
        ("a.jsonl", '{"text": "a", "label": "b"}\n{"text": \n', "line 2: this is not JSON"),
        ("a.json", json.dumps([{"text": "a", "label": "b"}, 3.5, []]), "record [23]: this is not an object"),
        ("a.xlsx", "text,label\n", "as a workbook"),
        ("a.parquet", "text,label\n", "as Parquet"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_gets_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_utf_16_needs_its_encoding(tmp_path):
    (tmp_path / "a.txt").write_text("text\tlabel\ncafé\ta\n", encoding="utf-16")
    assert read(tmp_path / "a.txt", encoding="utf-16") == [("café", "a")]
    with pytest.raises(InputError, match='encoding="utf-16"'):
        read(tmp_path / "a.txt")
