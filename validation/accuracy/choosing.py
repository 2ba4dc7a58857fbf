"""Prints the table of "Choosing a depth", from `dk.study`."""

import warnings

import depthkit as dk

DEPTHS = [
    "halfspace",
    "simplicial",
    "spatial",
    "projection",
    "directional",
    "mahalanobis",
    "zonoid",
    "energy",
    "lens",
    "neighbors",
    "likelihood",
]


def main():
    warnings.filterwarnings("ignore", ".*share the least depth")
    print("| Depth | Invariance | Monotone | Two modes | Breaks at | Ties | Size | Power |")
    print("| --- | --- | --- | --- | --: | --: | --: | --: |")
    for name in DEPTHS:
        plane = dk.study(name)
        powers = [power for key, power in plane.power.items() if "pattern" not in key]
        cells = [f"`{name}`", plane.invariance]
        cells += ["yes" if holds else "no" for holds in (plane.monotone, plane.multimodal)]
        cells += [f"{plane.breakdown:.0%}", f"{plane.ties:.0%}", f"{plane.size:.1%}"]
        print(f"| {' | '.join(cells)} | {sum(powers) / len(powers):.0%} |", flush=True)


if __name__ == "__main__":
    main()
