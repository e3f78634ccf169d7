import json

import pytest
from click.testing import CliRunner

from chalknet.cli import chalknet

TABLE = "kind;id;x;y;weight\nyes;1;1;1;0,5\nno;2;-1;-1;0,25\nno;3;;2;0,75\n"


@pytest.fixture
def run(tmp_path):
    def run(content, *options, predict=None):
        (tmp_path / "data.csv").write_text(content)
        if predict:
            (tmp_path / "new.csv").write_text(predict)
            options += ("--predict", str(tmp_path / "new.csv"))
        command = ["run", "perceptron", "--json", "--data", str(tmp_path / "data.csv"), *options]
        return json.loads(CliRunner().invoke(chalknet, command, catch_exceptions=False).stdout)

    return run


@pytest.mark.parametrize(("negative", "positive"), [("-1", "1"), ("0", "1"), ("9", "10"), ("no", "Yes")])
def test_the_last_column_is_the_target_and_predictions_use_its_labels(run, negative, positive):
    result = run(f"1,1,{positive}\n-1,-1,{negative}\n", predict="3,3\n-3,-3\n")
    assert result["state"] == {"weights": [1, 1], "bias": 1}
    assert result["predictions"] == [positive, negative]


@pytest.mark.parametrize("options", [("--target", "Kind", "--features", "x,y"), ("--target", "1", "--features", "3-4")])
@pytest.mark.parametrize("predict", ["y,x\n2,2\n-2,-2\n", "7 2 2 9\n8 -2 -2 9\n", "a,7,2,2,9\nb,8,-2,-2,9\n"])
def test_options_choose_the_columns_of_both_files(run, options, predict):
    result = run(TABLE, *options, predict=predict)
    assert result["state"] == {"weights": [1, 1], "bias": 1}
    assert result["predictions"] == ["yes", "no"]
    assert "Skipped 1 row" in result["message"]
    assert "Ignored columns: id, weight." in result["message"]


def test_a_row_with_a_missing_input_keeps_its_place_among_the_predictions(run):
    assert run("1,1,b\n-1,-1,a\n", predict="NA,1\n2,2\n,3\n-2,-2\n")["predictions"] == [None, "b", None, "a"]


def test_a_header_alone_waits_for_points(run):
    assert run("x,y,label\n")["status"] == "waiting"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (TABLE, ("--target", "color"), "data.csv: There is no column “color”. There are: kind, id, x, y, weight."),
        (TABLE, ("--target", "x", "--features", "x,y"), "not both"),
        (TABLE, ("--target", "id", "--features", "kind,y,9"), "no column “9”"),
        ("x;c\n1,234;a\n5;b\n", (), "Row 2, column “x”.*Use --decimal"),
        ("x,c\n1,a\n2,b\n3ish,b\n", (), "Row 4, column “x”.*Use --skip-unreadable"),
    ],
)
def test_a_refusal_names_the_file_the_cause_and_the_option(run, content, options, message):
    with pytest.raises(ValueError, match=message):
        run(content, *options)
