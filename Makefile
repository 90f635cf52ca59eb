PYTHON ?= python3
BIN := .venv/bin

.PHONY: chat test

chat: .venv/installed
	@$(BIN)/kgchat chat --kb movies.json

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

# torch is pinned to the release that the shipped checkpoint was trained and measured with.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install torch==2.13.0
	$(BIN)/pip install -e '.[dev]'
	touch $@
