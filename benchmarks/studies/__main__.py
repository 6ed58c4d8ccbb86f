"""Run some of the studies."""

import argparse

from benchmarks.studies import STUDIES, run

parser = argparse.ArgumentParser(prog="python -m benchmarks.studies", description=__doc__)
parser.add_argument("names", nargs="+", choices=STUDIES)
parser.add_argument("--quick", action="store_true", help="one seed, and fewer variables")
arguments = parser.parse_args()
run(arguments.quick, arguments.names)
