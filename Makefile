# Each target installs what it needs under .venvs/. It takes Python 3.12 to 3.15 and a C++ compiler.
STUDY ?= bundled:incremental
OUT ?= runs/incremental
# Resolved outside this directory, where pyenv would fail if it lacked the release in .python-version.
PYTHON ?= $(shell cd / && python3 -c 'import sys; print(sys.executable)')

VENVS := .venvs
SOURCES := pyproject.toml $(shell find src/mavevo_core config -type f -not -name '*.pyc')
CPP := $(shell find src test tools -name '*.cpp' -o -name '*.hpp')
# A sourced workspace must not shadow the package in a virtual environment.
ISOLATED := env -u PYTHONPATH
UV := $(VENVS)/uv/bin/uv
INSTALL = $(ISOLATED) $(UV) pip install --quiet --python $(@D)
INSTALL_CONDA = $(ISOLATED) $(UV) run --quiet --python $(VENVS)/uv --script tools/conda_forge.py $(abspath $(@D))
# The extras whose libraries install on Python 3.15.
EXTRAS_315 := bags,evosax,gymnasium,jsbsim,mavlink,onnx,pandas

# A stack is a ROS distribution with its Python and Gazebo. See docs/architecture.md.
STACK := $(if $(ROS_DISTRO),sourced-$(ROS_DISTRO),newest)
# Mesa renders without a GPU. An older SQLite would overwrite the files of libsqlite.
GAZEBO_SUPPORT := mesalib 'sqlite>=3.50'
CONDA_newest := python=$(file < .python-version) libgz-sim=10 $(GAZEBO_SUPPORT)
CONDA_jazzy := python=3.12 libstdcxx freetype qhull pkg-config
CONDA_gazebo8 := libgz-sim8=8 $(GAZEBO_SUPPORT)
CONDA_wheel := python=3.15
CONDA_arm64 := gxx_impl_linux-aarch64=15 sysroot_linux-aarch64=2.39 qemu-execve-aarch64=10

WORKSPACE := env -u MAKEFLAGS MAVEVO_WERROR=ON tools/workspace.sh
BUILT := MAVEVO_SKIP_BUILD=1 $(WORKSPACE)
WORKSPACES := workspace $(if $(ROS_DISTRO),,workspace-jazzy)
# make prints a step's output only when the step ends.
TIMEOUT := timeout --foreground --verbose 20m
PYTEST := $(TIMEOUT) python -m pytest --maxfail 10 --durations 10
# The tests start Python hundreds of times.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint workspace workspace-jazzy test-timed test-core test-ros test-jazzy \
  test-wheel test-arm64 test-firmware fuzz benchmark clean
.SECONDARY:

ifneq ($(and $(ROS_DISTRO),$(shell command -v ros2)),)
run:
	tools/workspace.sh ros2 launch mavevo incremental.launch.py study:="$(STUDY)" out:="$(OUT)"
else
run: $(VENVS)/run/installed
	$(ISOLATED) $(VENVS)/run/bin/mavevo run "$(STUDY)" --out "$(OUT)"
endif

# With a ROS sourced, that one replaces both stacks.
test:
	$(MAKE) --jobs 2 --output-sync $(WORKSPACES) lint \
	  $(VENVS)/wheel/installed $(VENVS)/conda-arm64/installed
	$(MAKE) --jobs 2 --output-sync $(WORKSPACES:%=--old-file %) test-timed test-core
	$(MAKE) --jobs 2 --output-sync $(WORKSPACES:%=--old-file %) \
	  $(if $(ROS_DISTRO),,test-jazzy) test-ros test-wheel test-arm64

lint: $(VENVS)/wheel/dependencies
	$(VENVS)/wheel/bin/ruff check
	$(VENVS)/wheel/bin/ruff format --check
	$(ISOLATED) $(VENVS)/wheel/bin/mypy
	$(VENVS)/wheel/bin/clang-format --dry-run --Werror $(CPP)
	$(VENVS)/wheel/bin/hadolint docker/*Dockerfile

workspace: $(VENVS)/$(STACK)/$(if $(ROS_DISTRO),extras,installed)
	$(WORKSPACE) true

workspace-jazzy: $(VENVS)/jazzy/installed
	MAVEVO_STACK=jazzy $(WORKSPACE) true

# Real-time tests run beside test-core only, which has the lowest priority.
test-timed: $(WORKSPACES)
	$(BUILT) $(PYTEST) -m timed test/ros
	$(if $(ROS_DISTRO),,MAVEVO_STACK=jazzy $(BUILT) $(PYTEST) -m "timed and jazzy" test/ros)

# test-wheel runs the others, with the same library versions.
test-core: workspace
	$(BUILT) nice -n 19 $(PYTEST) --numprocesses 2 -m slow test/core

test-ros: workspace
	$(BUILT) $(PYTEST) -m "not timed" test/ros

test-jazzy: workspace-jazzy
	MAVEVO_STACK=jazzy $(BUILT) $(PYTEST) -m "jazzy and not timed" test/ros
	MAVEVO_STACK=jazzy $(BUILT) $(PYTEST) -m "jazzy or not slow" test/core

test-wheel: $(VENVS)/wheel/installed
	$(ISOLATED) PATH="$(abspath $(VENVS)/wheel/bin):$$PATH" $(PYTEST) -m "not slow" test/core

test-arm64: workspace $(VENVS)/conda-arm64/installed
	tools/check_arm64.sh $(VENVS)/conda-arm64 $(VENVS)/$(STACK)/build/mavevo_core

# The simulators bind every interface, so they get a network that has only loopback.
test-firmware: workspace
	$(BUILT) unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' -- \
	  python -m pytest --capture no --override-ini hang_seconds=3600 test/ros/firmware

# The tests run the same fuzzer, but for fewer cases and with no sanitiser.
fuzz: $(VENVS)/wheel/dependencies
	$(ISOLATED) $(UV) pip install --quiet --python $(VENVS)/wheel --no-deps --reinstall \
	  --target $(VENVS)/sanitised --config-settings cmake.define.CMAKE_CXX_FLAGS="-fsanitize=address -g" .
	LD_PRELOAD="$$(c++ -print-file-name=libasan.so) $$(c++ -print-file-name=libstdc++.so)" \
	  ASAN_OPTIONS=detect_leaks=0 PYTHONPATH=$(VENVS)/sanitised $(VENVS)/wheel/bin/python test/fuzz.py 10000

benchmark: workspace $(VENVS)/peers/installed
	tools/workspace.sh python benchmarks/flight.py --peers $(VENVS)/peers/bin/python
	tools/workspace.sh python benchmarks/optimizers.py
	tools/workspace.sh python benchmarks/cluster.py
	tools/workspace.sh python benchmarks/forage.py --peers $(VENVS)/peers/bin/python
	tools/workspace.sh python benchmarks/matrix.py --peers $(VENVS)/peers/bin/python
	tools/workspace.sh python benchmarks/control.py
	tools/workspace.sh python benchmarks/simulators.py

clean:
	rm -rf $(VENVS)

$(UV):
	$(ISOLATED) $(PYTHON) -m venv $(VENVS)/uv
	$(ISOLATED) $(VENVS)/uv/bin/python -m pip install --quiet 'uv>=0.14.1'

$(VENVS)/run/installed: $(SOURCES) | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(@D)
	$(INSTALL) --compile-bytecode --reinstall-package mavevo .
	touch $@

$(VENVS)/conda-%/installed: | $(UV)
	$(INSTALL_CONDA) $(CONDA_$*)
	touch $@

$(VENVS)/wheel/dependencies: pyproject.toml $(VENVS)/conda-wheel/installed
	$(UV) venv --quiet --allow-existing --python $(VENVS)/conda-wheel $(@D)
	$(INSTALL) --requirements pyproject.toml --extra $(EXTRAS_315) --group test --group lint
	touch $@

$(VENVS)/wheel/installed: $(SOURCES) $(VENVS)/wheel/dependencies
	$(INSTALL) --config-settings-package mavevo:cmake.define.MAVEVO_WERROR=ON \
	  --reinstall-package mavevo '.[$(EXTRAS_315)]'
	touch $@

# Matplotlib 3.6, which Ubuntu 24.04 has, is built from source because it has no wheel for Python 3.12.
$(VENVS)/jazzy/installed: export MPLSETUPCFG := $(CURDIR)/tools/mplsetup.cfg
$(VENVS)/jazzy/installed: export PKG_CONFIG := $(CURDIR)/$(VENVS)/conda-jazzy/bin/pkg-config
$(VENVS)/jazzy/installed: export CPPFLAGS := -O0 -g0
$(VENVS)/jazzy/installed: RESOLUTION := lowest-direct
$(VENVS)/jazzy/installed: $(VENVS)/conda-gazebo8/installed
$(VENVS)/newest/installed: RESOLUTION := highest
$(VENVS)/newest/installed $(VENVS)/jazzy/installed: $(VENVS)/%/installed: pyproject.toml $(VENVS)/conda-%/installed
	$(UV) venv --quiet --allow-existing --python $(VENVS)/conda-$* $(@D)
	$(INSTALL) --requirements pyproject.toml --all-extras --group test --group $* --resolution $(RESOLUTION)
	@# The wheels' CMake files name the Python library of the machine that built them.
	sed -i 's|"/opt/python/cp3[^"]*"|""|' $(@D)/share/*/cmake/export_*_generator_pyExport.cmake
	touch $@

$(VENVS)/peers/installed: pyproject.toml $(VENVS)/conda-newest/installed
	$(UV) venv --quiet --allow-existing --python $(VENVS)/conda-newest $(@D)
	$(INSTALL) --group benchmarks
	touch $@

# It must not load the system's libstdc++, which is older than Gazebo's.
$(VENVS)/%/condition_wait.so: tools/condition_wait.cpp | $(VENVS)/%/installed
	$(CC) -O2 -Wall -Wextra -Werror -shared -fPIC -fno-exceptions -fno-threadsafe-statics $< -o $@ -ldl

# pip, because uv ignores the system's packages. ROS was built with the system's NumPy, so that stays.
PIP_INSTALL = $(@D)/bin/python -m pip install --quiet --prefer-binary --constraint $(@D)/numpy.txt
$(VENVS)/sourced-%/installed: pyproject.toml
	$(PYTHON) -m venv --system-site-packages $(@D)
	$(PYTHON) -c 'import numpy; print(f"numpy=={numpy.__version__}")' >$(@D)/numpy.txt
	$(PIP_INSTALL) 'pip>=26.2.2'
	$(PIP_INSTALL) --group colcon 'pybind11>=3.1.0'
	$(PIP_INSTALL) --only-deps .
	touch $@

$(VENVS)/sourced-%/extras: $(VENVS)/sourced-%/installed
	$(PIP_INSTALL) --group test
	$(PIP_INSTALL) --only-deps '.[bags,evosax,jsbsim,mavlink,onnx,pandas,pettingzoo,ray]'
	touch $@
