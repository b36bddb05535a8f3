# `make demo` and `make test` set up all they need: system packages, .venv and the compiled core.

PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# Set to `true` to leave the system's packages alone.
INSTALL_PACKAGES ?= PYTHON=$(PYTHON) sh third_party/install.sh

BIN := .venv/bin
# Homebrew keeps clang-tidy off the path.
export PATH := $(CURDIR)/$(BIN):$(PATH):$(shell brew --prefix 2>/dev/null || echo /usr/local)/opt/llvm/bin

CPP_HEADERS := $(shell find cpp -name '*.h')
CPP_SOURCES := $(shell find cpp -name '*.cc')
# The folders are listed too, so that removing a file also rebuilds.
BUILD_INPUTS := $(shell find cpp) CMakeLists.txt third_party/dependencies.cmake pyproject.toml
TIDY_STAMPS := $(CPP_SOURCES:%=build/tidy/%.ok)

# An isolated build would compile against headers in a temporary folder, so nothing could be
# rebuilt incrementally and clang-tidy could not follow the compile commands.
INSTALL_EDITABLE := $(BIN)/pip install --no-build-isolation

.PHONY: demo test lint tidy format clean

demo: build/demo/installed
	$(BIN)/panoloom demo

test: lint
	$(BIN)/pytest

lint: build/test/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@$(BIN)/clang-format --dry-run -Werror $(CPP_HEADERS) $(CPP_SOURCES)
	$(BIN)/mypy
	@$(MAKE) --no-print-directory --keep-going -j$(JOBS) tidy

tidy: $(TIDY_STAMPS)

# Any earlier install will do: code need not compile to be formatted.
format: $(if $(wildcard $(BIN)/ruff),,build/test/installed)
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(CPP_HEADERS) $(CPP_SOURCES)

clean:
	rm -rf .venv build

# pyvips comes as source, so it goes in here, where pip may still isolate its build.
.venv/ready: third_party/install.sh
	$(INSTALL_PACKAGES)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip scikit-build-core pybind11 cmake ninja 'pyvips[binary]'
	@touch $@

build/demo/installed: .venv/ready $(BUILD_INPUTS)
	@echo "Compiling panoloom; the first time takes a few minutes."
	$(INSTALL_EDITABLE) --quiet -Cbuild-dir=$(@D) --editable .
	@touch $@

# Scanning for C++ modules would add GCC flags that clang-tidy rejects.
build/test/installed: .venv/ready $(BUILD_INPUTS)
	$(INSTALL_PACKAGES) --with-clang-tidy
	$(INSTALL_EDITABLE) --quiet -Cbuild-dir=$(@D) --editable '.[dev]' \
	  -Ccmake.define.PANOLOOM_WERROR=ON \
	  -Ccmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON \
	  -Ccmake.define.CMAKE_CXX_SCAN_FOR_MODULES=OFF
	@touch $@

build/tidy/%.ok: % $(CPP_HEADERS) .clang-tidy | build/test/installed
	clang-tidy --quiet -p build/test $<
	@mkdir -p $(@D) && touch $@
