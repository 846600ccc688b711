# Everything is built with --release, so that builds and tests share one build of SPIRV-Tools' C++.

TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
CTS_GEN := $(TARGET_DIR)/release/cts-gen
# More options for `make run` and `make suite`, such as ARGS='--device nvidia --validate'.
ARGS ?=
# The other platforms that `make dist` packs for, such as FOR='windows arm'.
FOR ?=

.PHONY: build run test compat suite bench lint dist windows test-windows arm test-arm

build:
	@scripts/setup build
	cargo build --release --locked

run:
	@scripts/setup run
	cargo build --release --locked
	$(CTS_GEN) run --filter sconvert $(ARGS)

test:
	@scripts/setup test
	cargo test --release --locked --workspace

compat:
	@scripts/setup test
	scripts/compat

suite:
	@scripts/setup run
	cargo build --release --locked
	@scripts/suite $(CTS_GEN) $(ARGS)

# SAMPLE=8 runs every eighth case where the table says the whole suite.
bench:
	@scripts/setup run
	MESA_SHADER_CACHE_DISABLE=true __GL_SHADER_DISK_CACHE=0 cargo bench --locked --bench speed -- $(SAMPLE)

lint:
	@scripts/setup lint
	cargo fmt --all --check
	cargo clippy --release --locked --workspace --all-targets -- -D warnings
	shellcheck .ci/run scripts/*

dist: build $(FOR)
	@scripts/dist $(TARGET_DIR) $(FOR)

windows arm:
	@scripts/setup $@
	scripts/cross $@ build

test-windows: build windows
	@scripts/setup test
	@scripts/setup $@
	xvfb-run --auto-servernum scripts/test-windows $(TARGET_DIR)

test-arm: build arm
	@scripts/setup run
	@scripts/setup $@
	scripts/test-arm $(TARGET_DIR)
