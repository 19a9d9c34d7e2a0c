"""Draws the README's chart from the results that peers.py has added to. Usage: chart.py JSON SVG"""

import json
import sys
from pathlib import Path

from matplotlib import pyplot

WORKLOADS = {
    "logloss_f32": "logloss",
    "heat": "five-point stencil",
    "softmax_4096": "softmax",
    "cumsum_flat": "cumulative sum",
    "item_response_gradient": "model gradient",
    "brownian_mean": "mean over normals",
    "histogram_flat_256": "histogram",
}
COLOURS = {
    "dotcast": "#d55e00",
    "CUB": "#009e73",
    "torch.compile": "#0072b2",
    "PyTorch": "#999999",
    "JAX": "#56b4e9",
    "cupy.fuse": "#cccccc",
}


def main() -> None:
    report = json.loads(Path(sys.argv[1]).read_text())
    times = {row["workload"]: row["microseconds"] for row in report["rows"]}
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "dotcast", "font.size": 8})
    figure, panels = pyplot.subplots(1, len(WORKLOADS), figsize=(9, 1.8), layout="constrained")
    for panel, (name, title) in zip(panels, WORKLOADS.items(), strict=True):
        taken = [times[name].get(who, 0) / 1000 for who in COLOURS]
        bars = panel.barh(list(COLOURS), taken, color=list(COLOURS.values()))
        panel.bar_label(bars, [f"{each:.2f}" if each else "n/a" for each in taken], padding=2)
        panel.set_title(title, size=8)
        panel.set(xticks=[], xlim=(0, 1.4 * max(taken)))
        panel.invert_yaxis()
        panel.tick_params(left=False, labelleft=panel is panels[0])
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    card = report["device"].partition("(")[2].rstrip(")")
    figure.supxlabel(f"Milliseconds for 2^28 floats on an {card}. Shorter is better.", size=8)
    figure.savefig(sys.argv[2], metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
