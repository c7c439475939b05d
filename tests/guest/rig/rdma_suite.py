# SPDX-License-Identifier: GPL-2.0
"""rdma_suite.py DIRECTORY MODULE [OPTION]...

Runs one file of rdma-core's tests, which lie in DIRECTORY/tests, and writes the outcome of each
test to DIRECTORY/outcomes. The options are the suite's own, such as --dev.
"""

import importlib
import json
import sys
import unittest
from pathlib import Path


class Outcomes(unittest.TestResult):
    def __init__(self):
        super().__init__()
        self.names = []

    def startTest(self, test):
        super().startTest(test)
        self.names.append(test.id())

    def by_name(self):
        outcomes = dict.fromkeys(self.names, "passed")
        outcomes.update((test.id(), f"skipped: {why}") for test, why in self.skipped)
        outcomes.update((test.id(), f"failed: {why}") for test, why in self.failures + self.errors)
        return {name.removeprefix("tests."): outcome for name, outcome in outcomes.items()}


def main():
    directory, module = Path(sys.argv.pop(1)), sys.argv.pop(1)
    sys.path[:1] = [str(directory), str(directory / "tests")]
    importlib.import_module("args_parser").parser.parse_args()
    outcomes = Outcomes()
    unittest.defaultTestLoader.loadTestsFromName(f"tests.{module}").run(outcomes)
    (directory / "outcomes").write_text(json.dumps(outcomes.by_name()))


if __name__ == "__main__":
    main()
