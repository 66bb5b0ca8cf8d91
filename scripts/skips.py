"""Fails a run in which a test skips for want of anything but a GPU or ../shared.

For pytest this is a plugin. For Go it runs a command, as in `skips.py go test -json ./...`, and
prints about what go test prints without -json.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

EXCUSED = re.compile(r"there is no (GPU|\.\./shared)\b")


def complaint(test: str, reason: str) -> str:
    return f"FAIL: {test} may skip only if there is no GPU or no ../shared: {reason.strip()}"


def pytest_sessionfinish(session: Any) -> None:
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    for report in terminal.stats.get("skipped", []):
        _, _, reason = report.longrepr
        if not EXCUSED.search(reason):
            terminal.write_line("\n" + complaint(report.nodeid, reason), red=True)
            session.exitstatus = 1


def follow_go_test(lines: Iterable[str]) -> list[str]:
    """Print the packages' results and the failed tests' output. Return the complaints."""
    complaints = []
    unfinished: defaultdict[str, defaultdict[str, str]] = defaultdict(lambda: defaultdict(str))
    for line in lines:
        event = json.loads(line)
        package, test, output = event.get("Package", ""), event.get("Test"), event.get("Output", "")
        outputs = unfinished[package]
        if not test:
            if output.startswith("FAIL"):  # after a crash or a timeout, a test has no result
                print(*unfinished.pop(package).values(), sep="", end="")
            if output != "PASS\n":
                print(output, end="", flush=True)
        elif event["Action"] == "skip":
            if not EXCUSED.search(reason := outputs.pop(test, "")):
                complaints.append(complaint(f"{package}.{test}", reason))
        elif event["Action"] == "fail":
            print(outputs.pop(test, ""), end="")
        elif event["Action"] == "pass":
            outputs.pop(test, "")
        elif not output.startswith("=== "):
            outputs[test] += output
    return complaints


def main() -> int:
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True) as go_test:
        assert go_test.stdout
        complaints = follow_go_test(go_test.stdout)
    for line in complaints:
        print(line)
    return go_test.returncode or int(bool(complaints))


if __name__ == "__main__":
    sys.exit(main())
