# The front door. CMake does the work: see docs/building.md.

BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
STATIC_CLI ?= $(if $(wildcard /etc/debian_version),ON,OFF)
FUZZERS ?= source bytecode strings kir
FUZZ_SECONDS ?= 60
GENERATE_SECONDS ?= 60
SEED ?= 1
SCRIPTS ?=
# The files and folders for `lint` and `format`.
FILES ?= VM Compiler CodeGen Require CLI tests bench examples tools

PACKAGES := g++ cmake ninja-build pkgconf libasmjit-dev libcli11-dev nlohmann-json3-dev \
	libfmt-dev libedit-dev catch2 libcapstone-dev libbenchmark-dev wabt gdb
LINT_PACKAGES := clang clang-format clang-tidy python3 mypy g++-mingw-w64-x86-64-posix \
	libc++-dev
ARM64_PACKAGES := g++-aarch64-linux-gnu qemu-user libstdc++6:arm64 libasmjit-dev:arm64 \
	libfmt-dev:arm64 libedit-dev:arm64 libcapstone-dev:arm64
ZIG_VERSION := 0.15
WINDOWS_PACKAGES := g++-mingw-w64-x86-64-posix wine64 dpkg-dev

CXX_FILES = $(shell find $(FILES) -name '*.cpp' -o -name '*.h' -o -name '*.c')
PYTHON_FILES = $(shell find $(FILES) -name '*.py')
SCRIPT_FILES = $(shell find $(FILES) -name '*.js')
PAGE_FILES = $(strip $(SCRIPT_FILES) $(shell find $(FILES) -name '*.css'))
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))
RUFF := tools/ruff $(abspath $(BUILD))/ruff
CONFIGURE := cmake -S . -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
SANITIZED := $(CONFIGURE) -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None \
	-DKALUA_BUILD_BENCHMARKS=OFF -DKALUA_BUILD_EXAMPLES=OFF
ADDRESS_FLAGS := -O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all
GENERATORS := differential mutation hosts
GENERATOR_TESTS := ^($(subst $() ,|,$(GENERATORS)))$$
ADDRESS_TESTS := frontend_tests vm_tests upstream_tests $(GENERATORS)
LONGJMP_TESTS := cli_tests require_tests upstream_tests differential
WINDOWS_TOOLCHAIN := $(CURDIR)/cmake/WindowsToolchain.cmake
MACOS_TOOLCHAIN := $(CURDIR)/cmake/MacosToolchain.cmake
MACOS := $(abspath $(BUILD))/macos
CROSS_DEPENDENCIES := CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tools/cross-dependencies
CTEST := ctest -j $(JOBS) --output-on-failure --no-tests=error

.PHONY: build demo test test-arm64 test-packaging test-page test-sanitizers fuzz lint format bench
.PHONY: test-generators test-settings test-windows compile-macos test-all generate clean packages
.PHONY: configure sanitized
.NOTPARALLEL:

build: configure
	cmake --build $(BUILD) -j $(JOBS) --target kalua

demo: build
	$(BUILD)/kalua --jit=eager --codegen-stats examples/raytracer.luau

test: configure
	cmake --build $(BUILD) -j $(JOBS) --target kalua_quick_tests
	$(CTEST) --test-dir $(BUILD) -E '$(GENERATOR_TESTS)'

test-generators: configure
	cmake --build $(BUILD) -j $(JOBS) --target $(GENERATORS)
	$(CTEST) --test-dir $(BUILD) -R '$(GENERATOR_TESTS)'

ifeq ($(shell uname -m),aarch64)
test-arm64: test test-generators
else
test-arm64: packages
	@tools/install-packages $(ARM64_PACKAGES)
	$(CONFIGURE) -B $(BUILD)/arm64 --toolchain $(CURDIR)/cmake/Arm64Toolchain.cmake \
		-DKALUA_BUILD_BENCHMARKS=OFF
	cmake --build $(BUILD)/arm64 -j $(JOBS)
	$(CTEST) --test-dir $(BUILD)/arm64
endif

test-windows: packages
	@tools/install-packages $(WINDOWS_PACKAGES)
	$(CROSS_DEPENDENCIES) $(BUILD)/windows/dependencies $(WINDOWS_TOOLCHAIN) asmjit capstone
	$(CONFIGURE) -B $(BUILD)/windows --toolchain $(WINDOWS_TOOLCHAIN) \
		-DCMAKE_PREFIX_PATH=$(abspath $(BUILD))/windows/dependencies -DKALUA_BUILD_BENCHMARKS=OFF
	cmake --build $(BUILD)/windows -j $(JOBS)
	tools/wine $(abspath $(BUILD))/windows/wine --during $(CTEST) --test-dir $(BUILD)/windows

# Nothing here can run the result, so it is not optimized.
compile-macos: export PATH := $(MACOS)/zig/bin:$(PATH)
compile-macos: export ZIG_GLOBAL_CACHE_DIR := $(MACOS)/zig-cache
compile-macos: export ZIG_LOCAL_CACHE_DIR := $(MACOS)/zig-cache
compile-macos: packages
	@tools/install-packages dpkg-dev
	@tools/conda-package $(MACOS)/zig zig=$(ZIG_VERSION)
	$(CROSS_DEPENDENCIES) $(MACOS)/dependencies $(MACOS_TOOLCHAIN) asmjit libedit
	$(CONFIGURE) -B $(MACOS) --toolchain $(MACOS_TOOLCHAIN) -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_PREFIX_PATH=$(MACOS)/dependencies -DCMAKE_EXE_LINKER_FLAGS=-L$(MACOS)/dependencies/lib \
		-DKALUA_BUILD_TESTS=OFF -DKALUA_BUILD_BENCHMARKS=OFF -DKALUA_PRECOMPILE_HEADERS=OFF
	cmake --build $(MACOS) -j $(JOBS)

# The whole suite with four lanes. Then, with longjmp, those parts of it that catch no exception.
test-settings: packages
	$(CONFIGURE) -B $(BUILD)/lanes -DLUA_VECTOR_SIZE=4 -DKALUA_BUILD_BENCHMARKS=OFF
	cmake --build $(BUILD)/lanes -j $(JOBS)
	$(CTEST) --test-dir $(BUILD)/lanes
	$(CONFIGURE) -B $(BUILD)/extern-c -DLUAU_EXTERN_C=ON -DKALUA_BUILD_BENCHMARKS=OFF
	cmake --build $(BUILD)/extern-c -j $(JOBS) --target kalua $(LONGJMP_TESTS)
	$(CTEST) --test-dir $(BUILD)/extern-c -R '\.luau:|^($(subst $() ,|,$(LONGJMP_TESTS)))$$'

test-all:
	.ci/run
	$(MAKE) test-arm64 test-settings test-windows compile-macos

test-packaging: build
	@tools/install-packages git
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tests/packaging/run $(BUILD)

test-page: build
	@tools/install-packages chromium firefox-esr
	@tools/install-node-modules
	KALUA=$(abspath $(BUILD))/kalua node --test tests/reports/page/*Tests.js

test-sanitizers: sanitized
	cmake --build $(BUILD)/sanitized -j $(JOBS) --target $(ADDRESS_TESTS)
	$(CTEST) --test-dir $(BUILD)/sanitized -R '^($(subst $() ,|,$(ADDRESS_TESTS)))$$'
	$(SANITIZED) -B $(BUILD)/thread-sanitized -DCMAKE_CXX_FLAGS=-fsanitize=thread
	cmake --build $(BUILD)/thread-sanitized -j $(JOBS) --target threads jobs
	$(CTEST) --test-dir $(BUILD)/thread-sanitized -R '^(threads|jobs)$$'

generate: sanitized
	cmake --build $(BUILD)/sanitized -j $(JOBS) --target $(GENERATORS) kalua
	tests/fuzz/generate $(BUILD)/sanitized $(GENERATE_SECONDS) $(SEED) $(SCRIPTS)

# libFuzzer keeps what it finds under $(BUILD)/sanitized, and goes on from there the next time.
fuzz: sanitized
	cmake --build $(BUILD)/sanitized -j $(JOBS) --target $(FUZZERS:%=fuzz_%)
	for name in $(FUZZERS); do \
		tests/fuzz/parsers/run $(BUILD)/sanitized $$name $(FUZZ_SECONDS) || exit; done

sanitized: packages
	@tools/install-packages clang libclang-rt-dev
	$(SANITIZED) -B $(BUILD)/sanitized -DCMAKE_CXX_FLAGS='$(ADDRESS_FLAGS)'

# Headers are checked with the sources that include them, unless they are asked for by name.
# clang-tidy gets a build folder of its own, since Clang rejects some of GCC's flags.
lint: packages
	@tools/install-packages $(LINT_PACKAGES)
	@$(if $(CXX_FILES),clang-format --dry-run --Werror $(CXX_FILES))
	tools/structure.py
	$(if $(PYTHON_FILES),$(RUFF) check $(PYTHON_FILES) && $(RUFF) format --check $(PYTHON_FILES))
	$(if $(TYPED_FILES),mypy --strict --cache-dir $(BUILD)/mypy $(TYPED_FILES))
	@$(if $(PAGE_FILES),tools/install-node-modules && npx prettier --check $(PAGE_FILES))
	@$(if $(SCRIPT_FILES),npx eslint --max-warnings 0 $(SCRIPT_FILES))
	$(CONFIGURE) -B $(BUILD)/lint -DCMAKE_CXX_COMPILER=clang++ -DKALUA_PRECOMPILE_HEADERS=OFF
	@tools/conda-package $(BUILD)/macos-headers --no-deps zig_impl_linux-64=$(ZIG_VERSION)
	@tools/tidy.py --build $(BUILD)/lint --zig $(BUILD)/macos-headers --jobs $(JOBS) \
		$(filter %.cpp $(filter %.h,$(FILES)),$(CXX_FILES))

format:
	@tools/install-packages clang-format
	@$(if $(CXX_FILES),clang-format -i $(CXX_FILES))
	$(if $(PYTHON_FILES),$(RUFF) format $(PYTHON_FILES))
	@$(if $(PAGE_FILES),tools/install-node-modules && \
		npx prettier --write --log-level warn $(PAGE_FILES))

bench: configure
	cmake --build $(BUILD) -j $(JOBS) --target bench

clean:
	rm -rf $(BUILD)

packages:
	@tools/install-packages $(PACKAGES)

configure: packages
	$(CONFIGURE) -B $(BUILD) -DKALUA_STATIC_CLI=$(STATIC_CLI)
