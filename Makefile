# `make run` and `make test` do their own set-up on Debian and Ubuntu; tools/scripts/setup says what it installs.

PREFIX ?= /usr/local
# ICD loaders look only here, whatever the prefix.
VENDORS ?= /etc/OpenCL/vendors
USER_PREFIX ?= $(HOME)/.local
# The cargo profile of `make run`, `make drivers` and `make apps`.
PROFILE ?= release
# The processor of `make dist`: this machine's, or aarch64.
ARCH = $(shell uname -m)

export PATH := $(PATH):$(HOME)/.cargo/bin
export CARGO_TARGET_DIR := $(CURDIR)/target
OUT = target/$(PROFILE)
PYTHON = target/tools/venv/bin/python
PROGRAMS = --locked --no-default-features -p tuff-icd -p tuff-cli -p tuff-examples -p tuff-bench

.PHONY: build run test lint drivers apps bench bench-apps accuracy cts install uninstall install-user uninstall-user aarch64 android windows wine apple platforms dist package clean

build:
	@tools/scripts/setup build
	cargo build --profile $(PROFILE) $(PROGRAMS)
	tools/scripts/stage $(OUT) $(OUT)/stage
	cp --remove-destination $(OUT)/stage/lib/libtuff.so $(OUT)

run: build
	@tools/scripts/setup run
	$(OUT)/tuff run -- $(OUT)/edges target/edges.png

test:
	@tools/scripts/setup build run test
	tools/scripts/test

lint:
	@tools/scripts/setup build lint
	cargo fmt --all --check
	tools/scripts/lint-flag-sums
	tools/scripts/lint_import_circles.py $(addsuffix /src,abi gl icd runtime runtime/core spirv-lower vk-backend)
	cargo clippy --locked --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --workspace --no-deps --document-private-items
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m ruff check .
	$(PYTHON) -m mypy .

drivers: build
	@tools/scripts/setup drivers
	cargo build --locked --profile $(PROFILE) -p tuff-drivers
	tools/drivers/drivers.py --profile $(PROFILE) $(ARGS)

apps: build
	@tools/scripts/setup run test apps
	tools/scripts/with-mesa $(PYTHON) tests/apps/apps.py --tuff $(OUT)/tuff $(ARGS)

bench: build
	$(if $(PEER),,$(error name the driver to compare with, as in PEER=libnvidia-opencl.so.1))
	$(OUT)/tuff-bench $(OUT)/libtuff.so $(PEER) $(ARGS)

bench-apps: build
	$(if $(PEER),,$(error name the driver to compare with, as in PEER=libnvidia-opencl.so.1))
	@tools/scripts/setup run bench-apps
	$(PYTHON) tools/bench/applications/compare.py $(OUT)/libtuff.so $(PEER) $(ARGS)

accuracy: build
	$(if $(PEER),,$(error name the driver whose doubles are the reference, as in PEER=libnvidia-opencl.so.1))
	cargo build --locked --profile $(PROFILE) -p tuff-accuracy
	$(OUT)/tuff-accuracy $(OUT)/libtuff.so $(PEER) $(ARGS)

cts: build
	$(if $(CTS),,$(error name the build folder of the OpenCL CTS, as in CTS=~/OpenCL-CTS/build))
	tests/conformance/$(if $(SUBMISSION),submission,run).py --library $(OUT)/libtuff.so $(CTS) $(ARGS)

# `sudo make install` builds nothing as root if `make build` has been run.
INSTALLER = PREFIX="$(PREFIX)" VENDORS="$(VENDORS)" DESTDIR="$(DESTDIR)" FROM=$(OUT)/stage tools/scripts/install
BUILT = $(if $(and $(filter 0,$(shell id -u)),$(SUDO_USER),$(wildcard $(OUT)/stage)),,build)

install: $(BUILT)
	$(INSTALLER)

uninstall:
	$(INSTALLER) --remove

install-user: build
	PREFIX="$(USER_PREFIX)" FROM=$(OUT)/stage tools/scripts/install --user

uninstall-user:
	PREFIX="$(USER_PREFIX)" tools/scripts/install --user --remove

aarch64:
	@tools/scripts/setup build aarch64
	PROFILE=$(PROFILE) tools/scripts/aarch64

android:
	@tools/scripts/setup build android
	PROFILE=$(PROFILE) tools/scripts/android

windows:
	@tools/scripts/setup build windows
	PROFILE=$(PROFILE) tools/scripts/windows

wine: windows
	@tools/scripts/setup run wine
	PROFILE=$(PROFILE) tests/platforms/wine $(ARGS)

# Linking needs Apple's own tools, so this only checks the types.
apple:
	@tools/scripts/setup build
	tools/scripts/cargo-for aarch64-apple-darwin check --no-default-features -p tuff-icd -p tuff-runtime -p tuff-cli
	tools/scripts/cargo-for aarch64-apple-ios check -p tuff-icd -p tuff-runtime

# Unoptimised, since that is quick to build.
platforms:
	$(MAKE) --no-print-directory PROFILE=dev ABIS=arm64-v8a apple android wine

ifeq ($(ARCH),$(shell uname -m))
dist: build
	tools/scripts/dist $(OUT) target/dist
else ifeq ($(ARCH),aarch64)
dist: aarch64
	tools/scripts/dist target/aarch64-unknown-linux-gnu/$(PROFILE) target/dist/aarch64
else
dist:
	$(error ARCH is $(ARCH), which is neither this machine's processor nor aarch64)
endif

package:
	@tools/scripts/setup build run
	tools/scripts/package target/crates $(ARGS)

clean:
	rm -rf target
