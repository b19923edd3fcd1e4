# Thin wrappers around the swashplate command. Each sets up .venv first.
PYTHON ?= python3
PROJECT ?= paper
CONTROLLER ?= ann
SCENARIO ?= deterministic

BIN ?= .venv/bin
SWASHPLATE := $(BIN)/swashplate
ONE_RUN = "$(PROJECT)" --controller "$(CONTROLLER)" --scenario "$(SCENARIO)"
LINT := build/lint
PEERS := .venv/peers
LOWEST := .venv/lowest
TORCH := torch==2.13.0
PYTEST_PARALLEL := --numprocesses auto --maxprocesses 8
CPPCHECK := cppcheck --quiet --error-exitcode=1 --std=c99 --enable=warning,style,performance,portability --inline-suppr
HAND_WRITTEN_C = $(shell find common plant controller firmware pil judge tests -name '*.[ch]')
NODE_C = $(addprefix $(LINT)/ecu/c/,$(patsubst firmware/ports/can/sp_%,quick_%,$(wildcard firmware/ports/can/*.c)) \
	quick_node_data.c linux/main.c lock_step/main.c)
C_WARNINGS := -std=c99 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Werror

.PHONY: run init train codegen firmware build sil pil qualify surrogates bench test lint format
.PHONY: release fmu ecu hil arm-kernel setup-board flash test-lowest test-debian test-windows fuzz evidence

run train codegen qualify: .venv/installed
	$(SWASHPLATE) $@ "$(PROJECT)"

init: .venv/installed
	$(SWASHPLATE) init --from "$(PROJECT)"

release: .venv/installed
	$(SWASHPLATE) release "$(PROJECT)" --to "$${TO:?Name the folder: make release TO=FOLDER}"

fmu: .venv/installed
	$(SWASHPLATE) fmu "$(PROJECT)" --to "$${TO:?Name the folder: make fmu TO=FOLDER}"

ecu: .venv/installed
	$(SWASHPLATE) ecu "$(PROJECT)" --to "$${TO:?Name the folder: make ecu TO=FOLDER}"

firmware build: .venv/installed
	$(SWASHPLATE) build "$(PROJECT)"

sil: .venv/installed
	$(SWASHPLATE) sil $(ONE_RUN)

pil: .venv/installed
	$(SWASHPLATE) pil $(ONE_RUN) $(if $(PORT),--port "$(PORT)") $(if $(REALTIME),--realtime)

hil: .venv/installed
	$(SWASHPLATE) hil "$(PROJECT)" --controller "$(CONTROLLER)" $(if $(filter file,$(origin SCENARIO)),,--scenario "$(SCENARIO)") \
		$(if $(CAN),--can "$$CAN")

# Some shells export HOST as this computer's name, so only one given to make counts. The shell reads it as text.
BOARD = $(if $(filter command,$(origin HOST)),--host "$$HOST",$(error Name the board: make $@ HOST=USER@ADDRESS)) \
	$(if $(SSH_PORT),--ssh-port "$$SSH_PORT")

setup-board: .venv/installed
	$(SWASHPLATE) setup-board $(BOARD) $(if $(DEVICE),--device "$$DEVICE") $(if $(UNDO),--undo) $(if $(ECU),--ecu)

flash: .venv/installed
	$(SWASHPLATE) flash "$(PROJECT)" $(BOARD) $(if $(ECU),--ecu)

surrogates: .venv/installed
	$(SWASHPLATE) fit efficiency synthetic --factorial --out build/surrogates/efficiency.json
	$(SWASHPLATE) export build/surrogates/efficiency.json --name efficiency --out build/surrogates/c
	$(SWASHPLATE) fit leakage synthetic --out build/surrogates/leakage.json
	$(SWASHPLATE) export build/surrogates/leakage.json --name leakage --out build/surrogates/c

bench: .venv/installed $(PEERS)/installed
	$(BIN)/python -m benchmarks.speed --peers $(PEERS) --project "$(PROJECT)"

# The workers fill the cores already, and threads of their own would only contend.
test test-lowest test-windows: export OMP_NUM_THREADS = 1

test: .venv/installed-dev
	$(BIN)/pytest $(PYTEST_PARALLEL) $(TESTS)

test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest $(PYTEST_PARALLEL) $(TESTS)

test-debian: .venv/installed-dev build/debian/disk
	$(BIN)/pytest --capture=no tests/pil/debian/on_debian.py

build/debian/disk: tests/pil/debian/make_image.sh
	fakeroot sh $< $(@D)

export WINDOWS ?= build/windows
test-windows: .venv/installed-dev $(WINDOWS)/ready
	$(BIN)/pytest --verbose tests/windows/on_wine.py $(TESTS)

$(WINDOWS)/ready: pyproject.toml tests/windows/set_up.py tests/windows/wine_gaps.c | .venv/installed-dev
	$(BIN)/python -m tests.windows.set_up
	touch $@

arm-kernel:
	sh tests/ecu/fetch_kernel.sh

FUZZ_SECONDS ?= 600
fuzz: .venv/installed-dev
	SWASHPLATE_FUZZ_SECONDS="$(FUZZ_SECONDS)" $(BIN)/pytest --capture=no tests/firmware/test_fuzz.py tests/ecu/test_fuzz.py $(if $(ONLY),-k "$(ONLY)")

evidence: .venv/installed-dev
	$(BIN)/python -m evidence $(if $(ONLY),--only $(ONLY)) $(if $(FILES),--files $(FILES))

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(HAND_WRITTEN_C)

# The hand-written C needs its generated headers, so it is checked inside small generated projects.
# cppcheck would take a minute over CasADi's code in a plant's FMU, so that is cut off.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@$(BIN)/clang-format --dry-run --Werror $(HAND_WRITTEN_C)
	shellcheck pil/service/*.sh tests/pil/debian/*.sh tests/ecu/*.sh
	mkdir -p .venv/typed && ln -sfn ../.. .venv/typed/swashplate
	cd .venv/typed && ../bin/mypy --config-file ../../pyproject.toml $(addprefix -p swashplate.,common plant controller codegen pil judge workflow)
	PYTHONPATH=.venv/typed $(BIN)/lint-imports --no-cache --no-logo
	$(CPPCHECK) pil/*.c common/*.c plant/simulate/integrator.c plant/identify/*.c controller/loop/*.c
	$(CC) $(C_WARNINGS) -fsyntax-only pil/*.c common/dll_entry.c
	set -e; for project in quick quick_forwarder; do \
		$(SWASHPLATE) codegen tests/$$project.toml --out $(LINT)/$$project; c=$(LINT)/$$project/c; \
		$(CPPCHECK) -DQUICK_SIMULATION --suppress="*:$$c/osqp/*" -I $$c $$c/*.c $$c/board/*.c $$c/selftest/*.c; \
		$(CC) $(C_WARNINGS) -DQUICK_SIMULATION -fsyntax-only $$c/*.c $$c/board/*.c $$c/selftest/*.c; \
		$(SWASHPLATE) fmu tests/$$project.toml --out $(LINT)/$$project --platform linux --to $(LINT)/$$project-fmus; \
		for fmu in $(LINT)/$$project-fmus/*.fmu; do \
			$(BIN)/python -m zipfile --extract $$fmu $$fmu.d; c=$$fmu.d/sources; \
			$(CC) $(C_WARNINGS) -fsyntax-only $$c/fmi2.c; \
			find $$c -name equations.h -exec sed -i.whole '/CASADI/,$$d' {} +; \
			$(CPPCHECK) -DQUICK_SIMULATION $$c/fmi2.c; \
		done; \
	done
	$(SWASHPLATE) ecu tests/quick_forwarder.toml --out $(LINT)/quick_forwarder --controller pi --allow-failing --to $(LINT)/ecu
	mkdir -p $(LINT)/ecu/c/lock_step
	sed 's/\bsp_/quick_/g; s/\bSP_/QUICK_/g' firmware/ports/lock_step/main.c > $(LINT)/ecu/c/lock_step/main.c
	$(CPPCHECK) -I $(LINT)/ecu/c $(NODE_C)
	$(CC) $(C_WARNINGS) -fsyntax-only $(NODE_C)
	printf '[mpc]\nboard_solver = "osqp"\n' | cat tests/quick.toml - > $(LINT)/osqp.toml
	$(SWASHPLATE) codegen $(LINT)/osqp.toml --out $(LINT)/quick
	$(CPPCHECK) -DQUICK_SIMULATION --suppress="*:$(LINT)/quick/c/osqp/*" -I $(LINT)/quick/c $(LINT)/quick/c/quick_osqp.c

# DAQP's source distribution carries its C.
$(PEERS)/installed: benchmarks/speed/peers.txt
	$(PYTHON) -m venv --clear $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement $<
	$(PEERS)/bin/python -m pip download --quiet --no-deps --no-binary daqp --dest $(PEERS) daqp==0.11.0
	touch $@

# uv picks the oldest release that each bound allows. PyTorch stays as it is: an old one brings gigabytes of CUDA.
# It comes without its dependencies, because uv would keep their newest releases.
$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet --no-deps uv $(TORCH)
	echo "$(TORCH)" > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--constraint $(LOWEST)/constraints.txt --editable . --requirement pyproject.toml --extra test
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]" $(TORCH)
	touch $@ .venv/installed
