"""The alert rules and the dashboard, against promtool and against what a server really serves."""

import json
import re
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

import yaml
from harness import PATIENCE, ROOT, serve

ALERTS = ROOT / "deploy/prometheus/alerts.yml"
CASES = Path(__file__).with_name("alerts.yml")
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
PANELS = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel["targets"]]
ADDED_BY_PROMETHEUS = {"job", "instance"}


def selectors(text):
    """Each metric that is named, with the labels that it must have."""
    for name, labels in re.findall(r"\b(collided_\w+)(?:\{(.*?)\})?", text):
        yield name, {pair for pair in re.findall(r'(\w+)="(.*?)"', labels) if pair[0] not in ADDED_BY_PROMETHEUS}


class Monitoring(unittest.TestCase):
    def promtool(self, *arguments):
        done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_alerts_fire_when_they_should(self):
        self.promtool("test", "rules", CASES)
        self.assertEqual({rule["alert"] for rule in RULES}, set(re.findall(r'alertname="(\w+)"', CASES.read_text())))

    def test_alerts_and_queries_parse(self):
        rules = [
            {"record": f"query_{i}", "expr": query.replace("$__rate_interval", "1m")} for i, query in enumerate(QUERIES)
        ]
        with tempfile.NamedTemporaryFile("w") as file:
            yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}, file)
            self.promtool("check", "rules", ALERTS, file.name)

    def test_scrape_configuration_parses(self):
        self.promtool("check", "config", "--syntax-only", ROOT / "deploy/compose/prometheus.yml")

    def test_every_metric_and_label_is_served(self):
        with serve("--http", "127.0.0.1:0") as server:
            with urllib.request.urlopen(f"http://127.0.0.1:{server.http}/metrics", timeout=PATIENCE) as answer:
                served = list(selectors(re.sub(r"(?m)^#.*", "", answer.read().decode())))
        for query in QUERIES + [rule["expr"] for rule in RULES]:
            with self.subTest(query):
                self.assertRegex(query, r"\b(collided_|up\{)")
                grouping = set(re.findall(r"\w+", " ".join(re.findall(r"\bby \((.*?)\)", query))))
                for name, labels in selectors(query):
                    matches = [has for metric, has in served if metric == name and labels <= has]
                    self.assertTrue(matches, f"{name} {labels} is not served")
                    self.assertLessEqual(grouping - ADDED_BY_PROMETHEUS, dict(matches[0]).keys())
