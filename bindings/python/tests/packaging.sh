#!/bin/sh
# Outside the checkout, runs the main job from the wheel, from an sdist and from a git URL (which holds HEAD).
# `make test-python-packaging` sets the variables.
set -eu
root=$(pwd)
work=$(mktemp -d)

# The builds share their dependencies. Cargo cannot tell copies of this crate apart, so each must forget the last.
forget() { (cd "$root" && $CARGO clean --quiet --package ferrocast --profile "$PROFILE"); }
trap 'forget; rm -rf "$work"' EXIT

build/venv/bin/maturin sdist --out "$work"
cp examples/data/co2.csv "$work"
cd "$work"
cat > job.py <<'PYTHON'
import importlib.resources
import ferrocast as fc

assert (importlib.resources.files(fc) / "py.typed").is_file()
model = fc.Additive(horizon=4, lags=52, quantiles=[0.1, 0.9]).fit("co2.csv")
model.save("co2.ferrocast")
forecast = fc.load("co2.ferrocast").predict("co2.csv")
assert (abs(forecast["forecast"] - 372) < 3).all(), forecast
print(forecast["date"], forecast["forecast"].tolist())
PYTHON

count=0
for source in "$root"/build/wheel/*.whl "$work"/*.tar.gz "git+file://$root"; do
    echo "installing $source"
    count=$((count + 1))
    forget
    "$root/build/venv/bin/python" -m venv "venv$count"
    "venv$count/bin/python" -m pip install --quiet --no-compile "$source"
    "venv$count/bin/python" -W ignore job.py > "forecast$count"
done
cmp forecast1 forecast2
cat forecast3
