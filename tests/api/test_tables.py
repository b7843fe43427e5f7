import re

import pytest

from neuroswitch.api.table_cells import TableError
from neuroswitch.api.table_matrix import read_matrix
from neuroswitch.api.table_rows import MOST_LINES, Table
from neuroswitch.api.tables import read_columns
from neuroswitch.api.text_file import TextError

REQUIRED, OPTIONAL = {"slot": ("time",), "rate": ()}, {"class": ()}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Table(path)

    return save


def slots_and_rates(table):
    columns = read_columns(table, REQUIRED, OPTIONAL)
    return columns["slot"].integers(0, 10**7).tolist(), columns["rate"].numbers(0, 2000).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "slot,rate\n1,0.5\n2000,1.25\n",
        "1,0.5\n2000,1.25",
        "\ufeffSlot , RATE\r\n\r\n1 , 0.5\r\n,\r\n2000,1.25,\r\n",
        "slot,rate\r1,0.5\r2000,1.25\r",
        "Rates, by slot;;\nsep=;\n\nrate;note;Time\n0,5;a, b;1\n1,250;;2 000\n",
        "My rates\n1;0,5\n2000;1,25\n",
        'slot,rate\n"1","0,5"\n2000.0,"1,25"\n',
        "slot\trate\n1\t50%\n2e3\t125 %\n",
        "# slot rate\n   1   .5 \n# a remark\n2000   1.25\n",
        "# rate,slot\n0.5,1\n1.25,2000\n",
        "| slot | rate |\n| 1 | 0.5 |\n| 2000 | 1.25 |\n",
        ",slot,rate\n,1,0.5\n,2000,1.25\n",
    ],
)
def test_forms_of_one_table(saved, text):
    assert slots_and_rates(saved(text)) == ([1, 2000], [0.5, 1.25])


def test_thousands_are_read_where_the_column_leaves_no_doubt(saved):
    table = saved("slot;rate\n1.000.000;1,5\n2.000;1.250\n")
    assert slots_and_rates(table) == ([1_000_000, 2000], [1.5, 1250])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\nslot,rate\n\n1,0.5\nx,1\n", "line 5: slot is 'x'; give a whole number from 0"),
        ('slot,note,rate\n1,"a\nb",1\n2,,-1\n', "line 4: rate is '-1'; give a number from 0 to"),
        ("slot,rate\n1.5,1\n", "line 2: slot is '1.5'"),
        ("slot,rate\n1,nan\n", "line 2: rate is 'nan'"),
        ("slot,rate\n1e999,1\n", "line 2: slot is '1e999'"),
        ("slot,rate\n1\n", "line 2: rate is empty"),
        ("slot,rate\n1,0,5\n", "line 2: there are 3 cells"),
        ("slot;rate\n1;1,250\n", "line 2: rate is '1,250'; that could mean two things"),
        ("slot;rate\n1;1.250\n", "line 2: rate is '1.250'; that could mean two things"),
        ("slot;rate\n2.000;1\n", "write 2000 or 2.0000"),
        ("slot,time,rate\n1,1,1\n", "line 1: two columns give slot"),
        ("slot,speed\n1,1\n", "line 1: the header has no rate"),
        ("slot,rate\n", "no rows of data"),
        ("", "no rows of data"),
        ('slot,rate\n1,"2\n' + "3,4\n" * 40_000, "line 2: a cell is over"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_bad_table_is_refused_with_its_line(saved, text, message):
    with pytest.raises(TableError, match=r"table\.csv.*" + re.escape(message)):
        slots_and_rates(saved(text))


@pytest.mark.parametrize(
    "error", ["#N/A", "#DIV/0!", "#REF!", "#NAME?", "#NV", "#¡VALOR!", "#ЗНАЧ!"]
)
@pytest.mark.parametrize(
    ("text", "line"),
    [("slot,rate\n1,1\n{},1\n", 3), ("{};1\n2;1\n", 1), ("{},\n2,1\n", 1), ("1 1\n{} 1\n", 2)],
)
def test_a_spreadsheet_error_is_no_comment(saved, error, text, line):
    with pytest.raises(TableError, match=re.escape(f"line {line}: slot is '{error}'")):
        slots_and_rates(saved(text.format(error)))


@pytest.mark.parametrize("remark", ["#", "####", "#TODO", "#why?", "# N/A", "# 3,1", "#note,"])
def test_a_comment_is_no_spreadsheet_error(saved, remark):
    assert slots_and_rates(saved(f"slot,rate\n{remark}\n1,1\n")) == ([1], [1])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("name,slot,rate\n#1,1,1\nb,2,1\n", 2),
        ("name,slot,rate,class\nb,2,1,low\n#,1,1\n", 3),
        ("slot;rate\n1;1\n#3;1;;\n", 3),
        ("#3 1\n1 1\n2 1\n", 1),
    ],
)
def test_a_row_that_could_be_a_comment_or_data_is_refused(saved, text, line):
    with pytest.raises(TableError, match=f"line {line}: '#.?' could start a comment or a row"):
        slots_and_rates(saved(text))


def test_a_missing_file_a_folder_and_another_encoding(saved, tmp_path):
    for path in (tmp_path / "none.csv", tmp_path):
        with pytest.raises(TextError, match="Cannot read"):
            Table(path)
    with pytest.raises(TextError, match="not UTF-8"):
        saved("slot,rate\n1,1\n".encode("utf-16"))


def test_empty_rows_below_the_last_count_against_no_limit(saved):
    assert slots_and_rates(saved("slot,rate\n1,1\n" + ",\n" * MOST_LINES)) == ([1], [1])


def test_a_bad_cell_far_down_is_refused_with_its_line(saved):
    with pytest.raises(TableError, match="line 2002: slot is 'x'"):
        slots_and_rates(saved("slot,rate\n" + "1,1\n\n" * 1000 + "x,1\n"))


def test_optional_columns_and_choices(saved):
    assert "class" not in read_columns(saved("1,2\n"), REQUIRED, OPTIONAL)
    column = read_columns(saved("1,2,High\n1,2\n"), REQUIRED, OPTIONAL)["class"]
    assert column.choices({"": 0, "high": 1}).tolist() == [1, 0]
    with pytest.raises(TableError, match="line 1: class is 'High'; give one of: low"):
        column.choices({"": 0, "low": 0})


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n0.25,0.5\n",
        "Rates\n\n0;1\n0,25;0,5\n",
        " 0    1\n 0.25 0.5\n",
        ",1\n25%,50%\n",
        "out0,out1\n0,1\n0.25,0.5\n",
        "Rates, measured,\n,out0,out1\nin0,0,1\nin1,0.25,0.5\n",
        ",0,1\n0,0,1\n1,0.25,0.5\n",
        "from/to,1,2\n1,0,1\n2,0.25,0.5\n",
        "0,1\n0,1\n0.25,0.5\n",
        "input,a,b\n1,0,1\n2,0.25,0.5\n",
        "0,1,\n0.25,0.5,\n",
        ",a,b,Total\na,0,1,1\nb,0.25,0.5,0.75\nTotal,0.25,1.5,1.75\n",
        ",0,1,Grand Total\n0,0,1,1\n1,0.25,0.5,0.75\nGrand Total,0.25,1.5,1.75\n",
        "a,b,Sum\n0,1,1\n0.25,0.5,0.75\n",
        "Port 2,Port 1\n1,0\n0.5,0.25\n",
        "input,out1,out0,\nin1,0.5,0.25,\nin0,1,0,\n",
        ",0,1\nin1,0.25,0.5\nin0,0,1\n",
        ",west,east\neast,1,0\nwest,0.5,0.25\n",
        "0,1\n０．２５,0.5\n",
    ],
)
def test_forms_of_one_matrix(saved, text):
    assert read_matrix(saved(text), "the rate", 0, 1, 3).tolist() == [[0, 1], [0.25, 0.5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1\n0.5\n", "line 2: there are 1 cells, but 2 rows"),
        ("0.1,0.2,0.3\n0.1,0.2,0.3\n", "line 1: there are 3 cells, but 2 rows"),
        ("0,1\n0.5,7\n", "line 2: the rate is '7'"),
        ("O,1\n0.5,0\n", "line 1: the rate is 'O'"),
        ("#N/A,#N/A,#N/A\n#N/A,0,1\n#N/A,1,0\n", "line 1: the rate is '#N/A'"),
        ("#1,0,1\nb,1,0\n", "line 1: '#1' could start a comment"),
        ("just words\n", "has no numbers"),
    ],
)
def test_a_bad_matrix_is_refused(saved, text, message):
    with pytest.raises(TableError, match=message):
        read_matrix(saved(text), "the rate", 0, 1, 3)
