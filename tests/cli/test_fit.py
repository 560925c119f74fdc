import json
import shlex

import cyclopts
import numpy as np
import pandas as pd
import pytest

from rrbayes import Device, Sampling, cli, fit_ordinal
from rrbayes.inference.sources import SOURCES
from rrbayes.report.survey_settings import SurveySettings
from rrbayes.study.planning import PlanSettings


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = SurveySettings().read()[:300]
    data = data.assign(yes=(data.answer > 1) * 1, g=np.linspace(0.7, 0.9, 300), name="Respondent Smith")
    data.to_csv("data.csv", index=False)
    return data


def run(flags, formula="answer ~ age + town"):
    app = cyclopts.App(result_action="return_value", exit_on_error=False)
    app.command(cli.fit.fit)
    app(["fit", "data.csv", "--formula", formula, *shlex.split(flags)])


@pytest.mark.parametrize(
    ("flags", "outcome", "device", "options"),
    [
        ("--truthful 2/3 --categories 3", "answer", Device.forced(2 / 3, 3), {}),
        (
            "--truthful g --levels 3,2,1",
            "answer",
            Device.forced(np.linspace(0.7, 0.9, 300), 3),
            {"levels": [3, 2, 1]},
        ),
        ("--device direct --anchors -1 2", "answer", Device.direct(), {"anchors": (-1, 2)}),
        ("--truthful 3/4 --shares 1/3,2/3", "yes", Device.forced(0.75, shares=[1 / 3, 2 / 3]), {}),
        ("--device crosswise --p 0.2 --link logit", "yes", Device.crosswise(0.2), {"link": "logit"}),
        ("--device unrelated --truthful 0.7 --prevalence 1/4", "yes", Device.unrelated(0.7, 0.25), {}),
        ("--device kuk --p1 g --p2 1/10", "yes", Device.kuk(np.linspace(0.7, 0.9, 300), 0.1), {}),
        ("--device mangat --p 0.9", "yes", Device.mangat(0.9), {}),
        (
            "--device direct --sampling-weights G --clusters age --population 80",
            "answer",
            Device.direct(),
            {"sampling": Sampling(weights="g", clusters="age", population=80)},
        ),
        ("--matrix 0.8,0.2;0.1,0.9", "yes", Device.from_matrix([[0.8, 0.2], [0.1, 0.9]]), {}),
    ],
)
def test_flags_give_pythons_fit(data, capsys, flags, outcome, device, options):
    run(f"{flags} --method ml --output out.csv", f"{outcome} ~ age")
    expected = fit_ordinal(f"{outcome} ~ age", data, device, method="ml", **options).summary()
    pd.testing.assert_frame_equal(pd.read_csv("out.csv", index_col="term"), expected)
    assert "300 used, 0 dropped" in capsys.readouterr().out


def test_a_device_for_each_arm_and_the_questions_of_a_paper(data, capsys, tmp_path):
    data["arm"] = np.resize([1.0, 2.0, 9.0], 300)
    data.to_csv("data.csv", index=False)
    arms = "--arm Arm --devices '1: triangular p=1/10' '2: forced truthful=g' --subset 'Arm < 9'"
    questions = "--by town --test 'age + town' --contrast '10 * age' --compare 'yes ~ age'"
    arms += " --evasion anyone"
    run(f"{arms} {questions} --method ml --link logit --tables out --output out.tex", "yes ~ age + town")
    rows = data[data.arm < 9]
    device = Device.by_label(rows.arm, {1: Device.triangular(0.1), 2: Device.forced(rows.g, 2)})
    fit = fit_ordinal("yes ~ age + town", rows, device, evasion="anyone", method="ml", link="logit")
    for name, table in (("coefficients", fit.table()), ("differences", fit.table("differences", by="town"))):
        pd.testing.assert_frame_equal(pd.read_csv(f"out/{name}.csv", index_col=0), table)
    assert pd.read_csv("out/hypotheses.csv").df.tolist() == [2, 1]
    assert pd.read_csv("out/contrasts.csv").estimate[0] == pytest.approx(10 * fit.summary().estimate["age"])
    assert (tmp_path / "out.tex").read_text("utf-8") == (tmp_path / "out/coefficients.tex").read_text("utf-8")
    assert "200 used, 0 dropped; 100 outside" in capsys.readouterr().out


def test_labels_stay_text_and_no_row_is_shown(data, tmp_path):
    data["=1+1"] = data["town"].map({"large": "$x^$ 城", "small": "<b>small"})
    data.to_csv("data.csv", index=False)
    run("--truthful 2/3 --categories 3 --output out.csv --report out.html", "answer ~ age + `=1+1`")
    page = (tmp_path / "out.html").read_text("utf-8")
    assert pd.read_csv("out.csv")["term"][1].startswith("'=1+1")
    assert "&lt;b&gt;small" in page and "<b>small" not in page and "Smith" not in page
    assert page.count("<img") == 5


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--output out.csv", "Say how the answers were randomized"),
        ("--device direct --truthful 2/3", "no use for truthful"),
        ("--device warner", "needs p"),
        ("--arm town", "For a device in each arm"),
        ("--arm town --devices 'large: direct' --categories 3", r"no entry for the labels \['small'\]"),
        ("--arm town --devices 'large: direct' 'Large: direct'", "each arm's label once"),
        ("--device direct --test height --output out.csv", "no term 'height'"),
        ("--truthful 2/0 --categories 3", "truthful is '2/0'"),
        ("--device direct --output ./data.csv", "would overwrite the data"),
        ("--device direct --output out.xlsx", "ends in .csv"),
        ("--device direct --output out.csv --report data.csv/out.html", "cannot be written"),
    ],
)
def test_a_refusal_writes_nothing(data, tmp_path, flags, message):
    with pytest.raises(ValueError, match=message):
        run(flags)
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


@pytest.mark.parametrize(("name", "model"), [("survey", SurveySettings), ("plan", PlanSettings)])
def test_notebooks_state_the_models_defaults(name, model):
    cells = json.loads((SOURCES / "notebooks" / f"{name}.ipynb").read_text("utf-8"))["cells"]
    (cell,), values = (cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])), {}
    exec("".join(cell["source"]), {}, values)
    assert set(values) == set(model.model_fields) and model(**values) == model()


def test_reading_options_a_sum_of_items_and_a_dot(data, tmp_path, capsys):
    items = pd.DataFrame({"a": data.yes, "b": data.yes[::-1].to_numpy(), "g": data.g})
    items["region"] = np.where(data.age > 40, "NA", "EU")
    lines = items.to_csv(sep=":", index=False).splitlines()
    (tmp_path / "data.csv").write_text("\n".join([lines[0], "Ever?:Lately?:Chance:Where?", *lines[1:]]))
    flags = "--separator : --header-rows 2 --not-missing NA --truthful g --items 2 --method ml --output o.csv"
    run(flags, "I(a + b) ~ .")
    expected = fit_ordinal(
        "I(a + b) ~ region", items, Device.sum_of(Device.forced(data.g, 2), 2), method="ml"
    )
    pd.testing.assert_frame_equal(pd.read_csv("o.csv", index_col="term"), expected.summary())


def test_a_report_on_a_binned_number(data, tmp_path):
    run("--truthful 2/3 --categories 3 --output o.csv --report o.html", "answer ~ C(age // 10)")
    assert "age // 10: 1 to 7" in (tmp_path / "o.html").read_text("utf-8") and (tmp_path / "o.csv").exists()


def test_the_priors_scale_and_the_draws_can_be_set(data, capsys):
    flags = "--truthful 2/3 --categories 3 --prior laplace --prior-scale 0.1 --draws 9000 --output out.csv"
    run(flags, "answer ~ age")
    options = {"prior": "laplace", "prior_scale": 0.1, "draws": 9000, "seed": 2024}
    expected = fit_ordinal("answer ~ age", data, Device.forced(2 / 3, 3), **options).summary()
    pd.testing.assert_frame_equal(pd.read_csv("out.csv", index_col="term"), expected, rtol=1e-3)
    assert "laplace with scale 0.1 on" in capsys.readouterr().out


@pytest.mark.parametrize(("flags", "term"), [("--group School", ""), ("", " + (1 | SCHOOL)")])
def test_groups_by_flag_or_formula(data, capsys, flags, term):
    data = SurveySettings(group="school").read()
    data.to_csv("data.csv", index=False)
    run(
        f"{flags} --truthful 2/3 --categories 3 --method ml --output out.csv --report out.html",
        f"answer ~ age{term}",
    )
    expected = fit_ordinal(
        "answer ~ age + (1 | school)", data, Device.forced(2 / 3, 3), method="ml"
    ).summary()
    pd.testing.assert_frame_equal(pd.read_csv("out.csv", index_col="term"), expected)
    printed = capsys.readouterr().out
    assert "40 groups" in printed and "intraclass correlation" in printed
