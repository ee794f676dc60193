"""Turns schema.yaml into code and tables. Each module but `model` has `generate(schema)`, which gives its files."""
