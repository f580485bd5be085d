# The front door. CMake does the work: see docs/building.md.

BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=

PACKAGES := g++ cmake ninja-build pkgconf libasmjit-dev libcli11-dev nlohmann-json3-dev \
	libfmt-dev libedit-dev catch2 libcapstone-dev libbenchmark-dev
LINT_PACKAGES := clang clang-format clang-tidy mypy
ARM64_PACKAGES := g++-aarch64-linux-gnu qemu-user libstdc++6:arm64 libasmjit-dev:arm64 \
	libfmt-dev:arm64 libedit-dev:arm64 libcapstone-dev:arm64

SOURCE_FOLDERS := VM CodeGen CLI tests bench examples
CONFIGURE := cmake -S . -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
CTEST := ctest -j $(JOBS) --output-on-failure --no-tests=error

.PHONY: build demo test test-arm64 test-packaging lint format bench clean packages configure
.NOTPARALLEL:

build: configure
	cmake --build $(BUILD) -j $(JOBS) --target kalua

demo: build
	$(BUILD)/kalua --jit=eager --codegen-stats examples/raytracer.luau

test: configure
	cmake --build $(BUILD) -j $(JOBS)
	$(CTEST) --test-dir $(BUILD)

ifeq ($(shell uname -m),aarch64)
test-arm64: test
else
test-arm64: packages
	@tools/install-packages $(ARM64_PACKAGES)
	$(CONFIGURE) -B $(BUILD)/arm64 --toolchain $(CURDIR)/cmake/Arm64Toolchain.cmake \
		-DKALUA_BUILD_BENCHMARKS=OFF
	cmake --build $(BUILD)/arm64 -j $(JOBS)
	$(CTEST) --test-dir $(BUILD)/arm64
endif

test-packaging: build
	@tools/install-packages git
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tests/packaging/run $(BUILD)

# clang-tidy gets a build folder of its own, since Clang rejects some of GCC's flags.
lint: packages
	@tools/install-packages $(LINT_PACKAGES)
	find $(SOURCE_FOLDERS) -name '*.cpp' -o -name '*.h' | xargs clang-format --dry-run --Werror
	mypy --strict --cache-dir $(BUILD)/mypy $(shell find $(SOURCE_FOLDERS) -name '*.py')
	$(CONFIGURE) -B $(BUILD)/lint -DCMAKE_CXX_COMPILER=clang++
	find $(SOURCE_FOLDERS) -name '*.cpp' | xargs -P $(JOBS) -n 1 clang-tidy --quiet \
		--extra-arg=-fno-caret-diagnostics -p $(BUILD)/lint

format:
	@tools/install-packages clang-format
	find $(SOURCE_FOLDERS) -name '*.cpp' -o -name '*.h' | xargs clang-format -i

bench: configure
	cmake --build $(BUILD) -j $(JOBS) --target bench

clean:
	rm -rf $(BUILD)

packages:
	@tools/install-packages $(PACKAGES)

configure: packages
	$(CONFIGURE) -B $(BUILD)
