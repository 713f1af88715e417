"""Measure how many of the variables that real projects list `envvars scan` finds, and in which phase."""

import argparse
import sys

import others
from corpus import fetch
from measuring import NoResult, print_table, scan
from scoring import draw, load_projects, score, share

FLOOR = 95
SAMPLE_SIZE = 100


def score_other(scanner, project, root, limit):
    try:
        _, names = others.run_scanner(scanner, root, limit)
    except NoResult as reason:
        return str(reason)
    result = score(project, dict.fromkeys(names, ()))
    return share(result.found, result.listed)


def print_recall(projects, scanners, limit):
    """Print the table, then each fault by name. Return whether every project meets the floor."""
    rows = [["Project", "Recall", "Right phase", *(f"Recall of {scanner}" for scanner in scanners)]]
    faults, met = [], 0
    for project in projects:
        root = fetch(project)
        print(f"Scanning {project.name}", file=sys.stderr)
        _, report = scan(root, "--no-cache")
        result = score(project, {variable["name"]: variable["phases"] for variable in report["variables"]})
        unreadable = [problem["path"] for problem in report["problems"]]
        met += result.meets(FLOOR) and not unreadable
        rows.append(
            [
                f"{project.name} {project.version}",
                share(result.found, result.listed),
                share(result.placed, result.labelled),
                *(score_other(scanner, project, root, limit) for scanner in scanners),
            ]
        )
        kinds = {
            "missed": result.missed,
            "wrong phase": result.misplaced,
            "invented": result.invented,
            "unreadable": unreadable,
        }
        faults += [f"{project.name}, {kind}: {' '.join(names)}" for kind, names in kinds.items() if names]
    print_table(rows)
    print("", *faults, sep="\n")
    print(f"{met} of {len(projects)} projects reach {FLOOR}% in both, with nothing invented or unreadable.")
    return met == len(projects)


def print_sample(projects, seed):
    """Print unlisted names with the source line of a read, for checking. No list can score these."""
    unlisted = {}
    for project in projects:
        root = fetch(project)
        for variable in scan(root, "--no-cache")[1]["variables"]:
            if variable["name"] not in project.listed:
                unlisted[project.name, variable["name"]] = root, variable["reads"][0]
    sample = draw(unlisted, SAMPLE_SIZE, seed)
    for pair in sample:
        root, read = unlisted[pair]
        line = (root / read["path"]).read_bytes().splitlines()[read["line"] - 1]
        print(*pair, f"{read['path']}:{read['line']}\n   ", line.decode(errors="replace").strip())
    print(f"\n{len(sample)} of the {len(unlisted)} reported names that are not listed, with seed {seed}.")


def main():
    known = load_projects()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=f"default: {', '.join(known)}")
    parser.add_argument(
        "--sample",
        type=int,
        metavar="SEED",
        help=f"instead, draw {SAMPLE_SIZE} reported names that the maintainers don't list",
    )
    others.add_arguments(parser)
    args = parser.parse_args()
    if unknown := [name for name in args.projects if name not in known]:
        parser.error(f"no list for {', '.join(unknown)}; choose from {', '.join(known)}")
    projects = [known[name] for name in args.projects or known]
    if args.sample is not None:
        print_sample(projects, args.sample)
        return 0
    scanners = [] if args.alone else [others.CONFLINT, others.ENVSNIFF]
    return 0 if print_recall(projects, scanners, args.limit) else 1


if __name__ == "__main__":
    sys.exit(main())
