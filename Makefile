PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow test-rllib test-oldest lint docs tables bench

demo: .venv/with-dev  ## train a Klondike agent, and compare it with the heuristic
	$(BIN)/python train.py configs/klondike.toml --steps 1000000 --set checkpoints=2 --out runs/klondike-demo --resume
	$(BIN)/python evaluate.py klondike --policy random --policy heuristic --policy runs/klondike-demo --deals test:2000

test: .venv/with-dev
	$(BIN)/pytest -n auto --maxprocesses 4

test-slow: .venv/with-dev .venv/with-ray,torchrl,tianshou,minari,window,video .venv/transformers  ## needs Chromium, Firefox and pdflatex on PATH
	$(BIN)/pytest -m 'slow and not rllib' -n auto --maxprocesses 4
	$(MAKE) --jobs 2 --output-sync test-rllib test-oldest

test-rllib: .venv-rllib/ready
	.venv-rllib/bin/pytest -m rllib tests/project/test_integrations.py

test-oldest: .venv-oldest/ready
	.venv-oldest/bin/python -m pytest --disable-plugin-autoload -m '' tests/project/test_tour.py

lint: .venv/with-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/with-dev  ## the manual and the API reference as a site. A stale score or a broken link fails it
	$(BIN)/python docs/tables.py --check
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --conf-dir docs --doctree-dir build/doctrees . build/site
	@echo build/site/index.html

tables: .venv/with-dev  ## write the scores of results/ into the manual
	$(BIN)/python docs/tables.py

bench: .venv/with-bench  ## on an idle machine
	$(BIN)/python benchmarks/envs.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The package with some extras, such as .venv/with-ray,video
.venv/with-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch '$@'

# The server and the trainers of the slow tests with a real language model
.venv/transformers: constraints.txt .venv/with-dev
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[trl,verifiers]' 'transformers[serving]==5.27.1'
	touch $@

# RLlib pins an older Gymnasium, so it gets a venv of its own.
.venv-rllib/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-rllib
	grep -v '^gymnasium' constraints.txt > .venv-rllib/constraints.txt
	.venv-rllib/bin/pip install --quiet --constraint .venv-rllib/constraints.txt --editable '.[rllib]' pytest hypothesis
	touch $@

# The oldest dependencies that we allow, laid over .venv, which gives the rest.
.venv-oldest/ready: .ci/lower_bounds.py .venv/with-dev
	$(PYTHON) -m venv --clear .venv-oldest
	$(BIN)/python -c 'import site; print(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")' \
		> "$$(echo .venv-oldest/lib/python*/site-packages)/rest.pth"
	$(BIN)/python .ci/lower_bounds.py > .venv-oldest/requirements.txt
	.venv-oldest/bin/pip install --quiet --no-warn-conflicts --requirement .venv-oldest/requirements.txt
	touch $@
