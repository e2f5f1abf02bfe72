# A front for CMake. Each target first installs the Debian packages it lacks. docs/development.md has the details.

BUILD ?= build
PREFIX ?= /usr/local
PACKAGE_DIR ?= $(BUILD)
CMAKE_FLAGS ?=
# Tests mostly wait, so more of them run at once than there are cores.
TEST_JOBS ?= $(shell echo $$(($$(nproc) + 4)))

export CCACHE_BASEDIR := $(CURDIR)

PACKAGES = deploy/local/packages.sh
CONFIGURE = cmake -S . -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache --log-level=WARNING $(CMAKE_FLAGS)
CTEST = ctest --output-on-failure --no-tests=error --parallel $(TEST_JOBS) $(if $(TESTS),--tests-regex '$(TESTS)')
ON_CONTROL_PLANE = deploy/local/control-plane.sh run --

.NOTPARALLEL:
.PHONY: all demo test test-oldest test-upgrade soak bench bench-micro bench-spot bench-commands fuzz manifests sanitize lint format install package image clean with-tests

all:
	@$(PACKAGES) build
	@test -f $(BUILD)/build.ninja || $(CONFIGURE) -B $(BUILD) -DBUILD_TESTING=OFF
	cmake --build $(BUILD) --target ballast

# KEEP=1 leaves the cluster up to be tried.
demo: all
	@$(PACKAGES) demo
	cmake --build $(BUILD) --target played-kubelet
	@deploy/local/demo.sh $(BUILD) $(if $(KEEP),--keep)

with-tests:
	@$(PACKAGES) test
	@$(CONFIGURE) -B $(BUILD) -DBUILD_TESTING=ON

# TESTS=regex picks tests by name.
test: with-tests
	cmake --build $(BUILD) --target all played-kubelet
	$(ON_CONTROL_PLANE) $(CTEST) --test-dir $(BUILD)

# The tests of the CRDs, installing and upgrading, on the oldest Kubernetes that the chart accepts.
test-oldest:
	BALLAST_KUBERNETES=1.30.3 $(MAKE) test TESTS='^(Crd|Schema|Install|Upgrade)'

# Upgrades an install of 0.1.0 by the changelog's steps. OLD names a copy of its source; by default it comes from Git.
OLD ?= $(BUILD)/0.1.0
$(BUILD)/0.1.0:
	git archive --prefix=0.1.0/ --output=$@.tar 417d571
	tar -C $(BUILD) -xf $@.tar

test-upgrade: with-tests $(OLD)
	$(MAKE) -C $(OLD) BUILD=build
	cmake --build $(BUILD) --target ballast integration_test
	BALLAST_OLD_RELEASE=$(abspath $(OLD)) $(BUILD)/integration_test --gtest_filter='UpgradeFromFirstRelease.*'

# Plays HISTORIES histories and TWINS twins in the simulator, each from SEED on. If only one count is given, the other
# is 0. A single history or twin is traced.
SEED ?= 1
soak: with-tests
	cmake --build $(BUILD) --target soak
	$(BUILD)/soak $(if $(HISTORIES)$(TWINS),$(or $(HISTORIES),0) $(or $(TWINS),0),100000 10000) $(SEED)

# The unit tests under ASan and UBSan, then the ordinary integration tests against a daemon built that way.
sanitize: with-tests
	@$(CONFIGURE) -B $(BUILD)-sanitize -DBALLAST_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG='-Og -g1'
	cmake --build $(BUILD)-sanitize --target ballast unit_tests
	cmake --build $(BUILD) --target all played-kubelet
	$(CTEST) --test-dir $(BUILD)-sanitize --label-regex unit --no-tests=ignore
	BALLAST_BINARY=$(abspath $(BUILD)-sanitize/ballast) $(ON_CONTROL_PLANE) $(CTEST) --test-dir $(BUILD) --label-regex integration

# FUZZERS='selector manifest' picks some. Each runs for FUZZ_SECONDS; its corpus and findings stay in the build folder.
FUZZERS ?= $(patsubst test/fuzz/%_fuzz.cpp,%,$(wildcard test/fuzz/*_fuzz.cpp))
FUZZ_SECONDS ?= 45
fuzz:
	@$(PACKAGES) fuzz
	@$(CONFIGURE) -B $(BUILD)-fuzz -DBALLAST_FUZZ=ON -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19
	cmake --build $(BUILD)-fuzz --target $(FUZZERS:%=%_fuzz)
	test/fuzz/run.sh $(BUILD)-fuzz $(FUZZ_SECONDS) $(FUZZERS)

manifests:
	deploy/local/render-install.sh >deploy/install.yaml
	rm -rf deploy/chart/definitions
	cp -R deploy/crds deploy/chart/definitions

# PEER=path measures another controller too, with PEER_FLAGS. BENCH_FLAGS=--help lists the sizes and shapes.
# PLANE=directory reuses a control plane, and its fleet, from control-plane.sh start --audit --no-controller-manager.
bench: with-tests
	cmake --build $(BUILD) --target fleet-bench
	$(if $(PLANE),BALLAST_CONTROL_PLANE=$(PLANE),deploy/local/control-plane.sh run --audit --no-controller-manager --) \
	  $(BUILD)/fleet-bench $(if $(PEER),--peer='$(PEER) $(PEER_FLAGS)') $(BENCH_FLAGS)

bench-micro: with-tests
	cmake --build $(BUILD) --target micro-bench
	$(BUILD)/micro-bench $(BENCH_FLAGS)

# TRACES is a folder of capacity traces.
bench-spot: with-tests
	cmake --build $(BUILD) --target spot-bench
	$(BUILD)/spot-bench $(if $(TRACES),--traces='$(TRACES)',--traces=deploy/examples/scenarios) $(BENCH_FLAGS)

bench-commands: all
	@$(PACKAGES) bench
	test/bench/commands.sh $(BUILD)/ballast
	test/bench/simulate.sh $(BUILD)/ballast

# FILES='a.cpp b.sh' narrows these two.
lint: with-tests
	@$(PACKAGES) lint
	.ci/lint check $(BUILD) $(FILES)

format:
	@$(PACKAGES) lint
	.ci/lint format $(BUILD) $(FILES)

# DESTDIR stages the files under another root.
install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

package: all
	@$(PACKAGES) package
	cpack --config $(BUILD)/CPackConfig.cmake -B $(PACKAGE_DIR)

image: all
	@$(PACKAGES) image
	deploy/package/image.sh $(BUILD)/ballast $(PACKAGE_DIR)/ballast.oci.tar

clean:
	rm -rf $(BUILD) $(BUILD)-sanitize $(BUILD)-fuzz
