PYTHON ?= python3
PYTHON_VERSION := $(shell cat .python-version)
# The interpreter's path, or nothing if it is too old.
PYTHON_PATH := $(shell $(PYTHON) -c 'import sys; sys.version_info[:2] >= tuple(map(int, sys.argv[1].split("."))) and print(sys.executable)' $(PYTHON_VERSION) 2>/dev/null)
ifeq ($(PYTHON_PATH),)
$(error $(PYTHON) must be Python $(PYTHON_VERSION) or later; select another interpreter with PYTHON=PATH)
endif

BUILD := $(CURDIR)/.build
COLLECTION := $(BUILD)/collections/ansible_collections/kube/api
READY := .build/dev/ready
PYTEST := pytest -n 2 --dist loadfile

export PATH := $(BUILD)/dev/bin:$(PATH)
export PYTHONPATH := $(BUILD)/collections
export ANSIBLE_COLLECTIONS_PATH := $(BUILD)/collections

.PHONY: demo test test-versions lint bench generate add-release clean

demo: $(READY)
	python -m tools.demo

test: $(READY)
	$(PYTEST) $(ARGS)

# Compares our options with kubernetes.core's. Then repeats the end-to-end tests on the oldest supported versions.
test-versions: $(READY) .build/oldest-controller/ready .build/oldest-host/ready .build/bench/ready
	pytest tests/comparison
	TEST_ANSIBLE_BIN="$(BUILD)/oldest-controller/bin" TEST_MODULE_PYTHON="$(BUILD)/oldest-host/bin/python" \
		$(PYTEST) -m end_to_end $(ARGS)

lint: $(READY) .build/importer/ready .build/oldest-controller/ready
	ruff check
	ruff format --check
	mypy
	python -m tools.check_collection

bench: $(READY) .build/bench/ready
	python -m tools.benchmark $(ARGS)

generate: $(READY)
	python -m tools.generator.render

add-release: $(READY)
	python -m tools.generator.distil "$(RELEASE)" "$(OPENAPI)"
	python -m tools.generator.render

clean:
	rm -rf .build

# Ansible finds a collection only under ansible_collections/NAMESPACE/NAME.
$(COLLECTION):
	mkdir -p "$@"
	for part in galaxy.yml meta playbooks plugins; do ln -sfn "../../../../../$$part" "$@/$$part"; done

# One virtual environment for each dependency group of pyproject.toml. Older Pythons come from conda-forge.
GROUP_PYTHON = "$(PYTHON_PATH)"
.build/oldest-controller/ready: private GROUP_PYTHON = "$$(python -m tools.programs python=3.11)/python"
.build/oldest-host/ready: private GROUP_PYTHON = "$$(python -m tools.programs python=3.9)/python"
.build/oldest-controller/ready .build/oldest-host/ready: | $(READY)
.build/%/ready: pyproject.toml requirements.txt | $(COLLECTION)
	$(GROUP_PYTHON) -m venv --clear --upgrade-deps $(@D) > /dev/null
	$(@D)/bin/pip install --quiet --requirement requirements.txt --group $*
	touch $@
