"""Train one model on train.csv and score it on test.csv."""

import time

from measuring import parser, peak_gib, read, report, show_progress

import branchwise


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("name", help="the data set")
    arguments.add_argument("model")
    arguments.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    arguments.add_argument("--stock", action="store_true", help="also time the published recipe in stock transformers")
    arguments.add_argument("--save", help="keep the model in this folder")
    given = arguments.parse_args()
    show_progress()
    train, test = (read(given.data / given.name / f"{part}.csv") for part in ("train", "test"))
    settings = dict(pair.split("=", 1) for pair in given.settings)

    started = time.perf_counter()
    model = branchwise.train(train.texts, train.labels, model=given.model, groups=train.groups, settings=settings)
    minutes = (time.perf_counter() - started) / 60
    figures, history = model.evaluate(test.texts, test.labels), model.manifest["history"][given.model]
    rates = {name: figures.get(name) for name in ("path_accuracy", "micro_f1", "macro_f1", "calibration_error")}
    rates |= history.get("diagnostics", {})
    speeds = [epoch["rows_per_second"] for epoch in history.get("epochs", [])]
    speed = len(speeds) / sum(1 / one for one in speeds) if speeds else None
    percentages = {name: 100 * rate for name, rate in rates.items() if rate is not None}
    report(data=given.name, model=given.model, **percentages, minutes=minutes, rows_per_second=speed, gib=peak_gib())
    if given.save:
        model.save(given.save, overwrite=True)
    if given.stock and speed:
        from stock_recipe import rows_per_second

        stock = rows_per_second(train)
        overall = len(speeds) * model.manifest["rows"]["fit"] / (60 * minutes)
        report(stock_rows_per_second=stock, speed_up=speed / stock, speed_up_with_every_other_step=overall / stock)


if __name__ == "__main__":
    main()
