PYTHON ?= python$(shell cat .python-version)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export EXPERIMENT ?= quick

.PHONY: run test lint ui install

run: install
	@snakemake --config experiment="$$EXPERIMENT"; status=$$?; \
	if [ -f "results/$$EXPERIMENT/table.md" ] && { [ $$status = 0 ] || grep -q failed "results/$$EXPERIMENT/table.csv"; }; then \
		echo; cat "results/$$EXPERIMENT/table.md"; echo; echo "Report: results/$$EXPERIMENT/report.html"; \
	fi; exit $$status

test: install
	pytest -n 2 --dist loadgroup

lint: install
	ruff check .
	ruff format --check .
	snakefmt --check Snakefile workflow
	mypy

ui: install
	@pfm ui

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
