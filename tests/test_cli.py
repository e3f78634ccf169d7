import json
import sys

import numpy as np
import pytest
from sklearn import linear_model

from chalknet.cli import main


@pytest.fixture
def chalknet(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["chalknet", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        return stopped.value.code or 0, printed.out, printed.err

    return run


def table(folder, text, name="data.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_labs_lists_each_with_its_parameters_and_presets(chalknet):
    listing = {lab["id"]: lab for lab in json.loads(chalknet("labs", "--json")[1])}
    assert set(listing["perceptron"]) == {"id", "title", "chapter", "parameters", "presets"}
    assert listing["perceptron"]["parameters"]["step_size"]["default"] == 1
    assert "xor" in listing["perceptron"]["presets"]
    assert "Perceptron" in chalknet("labs")[1]


@pytest.mark.parametrize(("low", "high"), [("-1", "1"), ("0", "1"), ("2", "10"), ("no", "yes")])
def test_run_keeps_the_contract_in_any_labels(chalknet, tmp_path, low, high):
    data = table(tmp_path, f"a,b,label\n1,1,{high}\n-1,-1,{low}\n")
    inputs = table(tmp_path, "a,b\n-3,-3\n2,2\n", "inputs.csv")
    code, out, _ = chalknet("run", "perceptron", "--data", data, "--predict", inputs, "--json")
    result = json.loads(out)
    assert code == 0
    assert set(result) == {"lab", "step", "status", "message", "seconds", "readouts", "state", "predictions"}
    assert (result["status"], result["readouts"]["updates"]) == ("converged", 1)
    assert result["state"] == {"weights": [1, 1], "bias": 1}
    assert result["predictions"] == [low, high]


def test_run_equals_scikit_learn(chalknet, tmp_path):
    x, d = np.random.default_rng(0).standard_normal((30, 3)), np.arange(30) % 2
    data = table(tmp_path, "a,b,c,d\n" + "\n".join(",".join(map(str, row)) for row in np.c_[x, d].tolist()))
    state = json.loads(chalknet("run", "perceptron", "--data", data, "--steps", 90, "--json")[1])["state"]
    peer = linear_model.Perceptron(shuffle=False, max_iter=3, tol=None).fit(x, d)
    np.testing.assert_allclose([*state["weights"], state["bias"]], [*peer.coef_[0], *peer.intercept_], atol=1e-8)


def test_columns_in_thousands_and_thousandths_learn_and_report_in_their_units(chalknet, tmp_path):
    x = np.random.default_rng(0).uniform(1, 2, (60, 2)) * [1e3, 1e-3]
    x = x[np.abs(x[:, 1] - 1.5e-3) > 1e-4]
    d = x[:, 1] > 1.5e-3
    data = table(tmp_path, "big,small,d\n" + "\n".join(",".join(map(str, row)) for row in np.c_[x, d].tolist()))
    result = json.loads(chalknet("run", "perceptron", "--data", data, "--json")[1])
    assert result["status"] == "converged"
    assert "standardized" in result["message"]
    assert ((x @ result["state"]["weights"] + result["state"]["bias"] > 0) == d).all()


def test_one_class_is_waiting_and_no_error(chalknet, tmp_path):
    code, out, _ = chalknet("run", "perceptron", "--data", table(tmp_path, "a,b,d\n1,2,x\n2,1,x\n"), "--json")
    assert (code, json.loads(out)["status"]) == (0, "waiting")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run nonsense", "no lab"),
        ("run perceptron --preset nonsense", "no preset"),
        ("run perceptron --set nonsense=1", "no parameter"),
        ("run perceptron --set seed=1", "no parameter"),
        ("run perceptron --set step_size", "KEY=VALUE"),
        ("run perceptron --set step_size=nan", "step_size"),
        ("run perceptron --steps -1", "--steps"),
        ("run perceptron --data missing.csv", "missing.csv"),
        ("--lab-file README.md labs", "not a Python file"),
    ],
)
def test_bad_input_exits_2_with_one_line(chalknet, arguments, cause):
    code, out, error = chalknet(*arguments.split())
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert cause in error


def test_a_period_after_a_label_makes_no_new_class(chalknet, tmp_path):
    data = table(tmp_path, "a,b,label\n1,1,rose\n2,1,rose.\n1,2,rose\n-1,-1,iris\n")
    result = json.loads(chalknet("run", "perceptron", "--data", data, "--predict", data, "--json")[1])
    assert result["predictions"] == ["rose", "rose", "rose", "iris"]
