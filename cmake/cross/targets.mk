# The Makefile's targets for other systems. Each builds in a folder of its own, whose root/ holds what it links.

.PHONY: test-arm test-windows

# $(call cross,SYSTEM,OPTIONS)
define cross
cmake -G Ninja -B build-$(1) --toolchain cmake/cross/$(1).cmake -DVERLA_ROOT=$(abspath build-$(1))/root \
  -DVERLA_CUDA=OFF -DVERLA_SYCL=OFF -DVERLA_BENCH=OFF -DVERLA_EMULATOR=OFF \
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=12 $(2) $(CMAKE_OPTIONS)
cmake --build build-$(1) -j $(JOBS)
ctest --test-dir build-$(1) -j $(JOBS) --output-on-failure --no-tests=error
endef

test-arm:
	@scripts/install_packages.sh $(BUILD_PACKAGES) g++-aarch64-linux-gnu qemu-user
	@scripts/from_debian.sh build-arm/root arm64 libc6-dev libgomp1 $(COMMAND_PACKAGES) libgtest-dev librapidcheck-dev
	$(call cross,arm)

MINGW := x86_64-w64-mingw32
WINDOWS := $(abspath build-windows)
test-windows: export WINEPREFIX := $(WINDOWS)/wine
test-windows: export WINEDEBUG := -all
# Not by `wildcard`, which remembers the folder as it was before the compiler was installed.
test-windows: export WINEPATH = /usr/$(MINGW)/lib;$(firstword $(shell echo /usr/lib/gcc/$(MINGW)/*-posix))
test-windows: $(WINDOWS)/root/lib/libgtest.a
	wine wineboot
	$(call cross,windows,-DVERLA_CLI_ARCHIVES=OFF -Dfmt_DIR=$(WINDOWS)/root/usr/lib/x86_64-linux-gnu/cmake/fmt \
	  -DCMAKE_PREFIX_PATH=/usr)

# Of CLI11, fmt and the JSON library, only the headers are used.
$(WINDOWS)/root/lib/libgtest.a:
	@scripts/install_packages.sh $(BUILD_PACKAGES) g++-mingw-w64-x86-64-posix libz-mingw-w64-dev googletest wine wine64
	@scripts/from_debian.sh $(WINDOWS)/root amd64 libcli11-dev libfmt-dev nlohmann-json3-dev
	cmake -G Ninja -S /usr/src/googletest -B $(WINDOWS)/googletest --toolchain $(abspath cmake/cross/windows.cmake) \
	  -DBUILD_GMOCK=OFF -DCMAKE_INSTALL_PREFIX=$(WINDOWS)/root
	cmake --build $(WINDOWS)/googletest --target install
