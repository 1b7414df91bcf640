# Each target sets up what it needs. People who bring their own packages use `cmake --preset release`.

TOOLS := $(CURDIR)/.tools
LIVE_MODEL := HuggingFaceTB/SmolLM2-135M-Instruct
LIVE_EMBEDDER := sentence-transformers/all-MiniLM-L6-v2
# OFF compiles each file apart, which is slower from cold and quicker after an edit.
UNITY ?= ON
PYTHON ?= python3
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 150
QUICK ?= runs custom stored_formats
# QUERIST_NEURAL=OFF leaves libtorch, and so checkpoints and training, out of an install, a tarball or a wheel.
WITH_TORCH := $(filter-out OFF off 0,$(or $(QUERIST_NEURAL),ON))
PREFIX ?= $(HOME)/.local
DESTINATION = $(shell realpath -m "$(patsubst ~/%,$(HOME)/%,$(PREFIX))")
PACKAGE := querist-$(shell sed -n 's/^project.querist VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)-linux-x86_64
SYSTEM_PATH := $(PATH)
export PATH := $(TOOLS)/build/bin:$(PATH)
CHECKED := PATH="$(TOOLS)/checks/bin:$$PATH"
CONFIGURE := -DQUERIST_WERROR=ON -DQUERIST_UNITY=$(UNITY) -DCMAKE_PREFIX_PATH="$(TOOLS)/build;$(TOOLS)/neural" \
	-DCMAKE_CXX_COMPILER="$(TOOLS)/build/bin/x86_64-conda-linux-gnu-c++" --log-level=WARNING

.PHONY: build core install package wheel python test-install test-slurm fuzz cuda check-cuda configure checks demo published published-leaderboard published-training check-published test test-quick test-data build-tests test-live test-pages build-sanitized sanitize lint format races bench clean

build: configure
	@cmake --build --preset release --parallel $(JOBS) --target querist querist-neural

# Without libtorch: all but checkpoints and training.
core:
	@ci/setup build
	@cmake --preset release $(CONFIGURE) >/dev/null
	@cmake --build --preset release --parallel $(JOBS) --target querist

# Installs the programs with the libraries that they need. The result can be moved, and needs no checkout.
install: $(if $(WITH_TORCH),build,core)
	@cmake --install build $(if $(WITH_TORCH),,--component core) --strip --prefix "$(DESTINATION)" >/dev/null
	@cmake -Dtools="$(TOOLS)/build" -Dtorch="$(if $(WITH_TORCH),$(TOOLS)/neural)" \
		-Dprogram="$(DESTINATION)/bin/querist" -Dlibrary="$(DESTINATION)/lib/libquerist.so;$(DESTINATION)/lib/libquerist-metrics.so" \
		-Dcarried="$(DESTINATION)/lib/querist" -Dlicenses="$(DESTINATION)/share/querist/licenses" -P cmake/carry_libraries.cmake

# The same as a tarball, in build/package/.
package:
	@rm -rf build/package
	@$(MAKE) --no-print-directory install PREFIX=build/package/$(PACKAGE)
	@tar --create --use-compress-program 'gzip --fast' --owner 0 --group 0 --directory build/package \
		--file build/package/$(PACKAGE).tar.gz $(PACKAGE)
	@ls build/package/*.tar.gz

# The manylinux wheel, for $(PYTHON), into build/wheels/.
wheel:
	@rm -rf build/wheels
	@$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir build/wheels .
	@ls build/wheels/*.whl

# The same without libtorch for the tests' Python, unpacked in build/python/.
python: core checks
	@$(CHECKED) QUERIST_NEURAL=OFF python -m pip install --quiet --no-deps --no-build-isolation --root-user-action ignore \
		--upgrade --target build/python .

# For a GPU, in build/cuda/: against nvcc, and the PyTorch that $(PYTHON) has.
cuda:
	@ci/setup build
	@torch=$$($(PYTHON) -c 'import torch; assert torch.version.cuda, "this PyTorch has no CUDA"; print(torch.utils.cmake_prefix_path)') && \
		cmake --preset release -B build/cuda $(CONFIGURE) -DCMAKE_PREFIX_PATH="$(TOOLS)/build;$$torch" >/dev/null
	@cmake --build build/cuda --parallel $(JOBS) --target querist querist-neural

# Compiles the kernels and their launcher, which takes nvcc but no GPU. A register spill fails it.
check-cuda: configure
	@cmake --build --preset release --parallel $(JOBS) --target querist_kernels querist_device_cuda

# With relative paths in the unity files, pip's copy of the sources finds the slow libtorch ones in ccache.
configure:
	@ci/setup build
	@ci/setup neural
	@cmake --preset release $(CONFIGURE) -DCMAKE_UNITY_BUILD_RELOCATABLE=ON >/dev/null

checks:
	@ci/setup checks

demo: core
	@ci/demo

build-tests: configure checks
	@cmake --build --preset release --parallel $(JOBS)
	@$(MAKE) --no-print-directory python

test: build-tests
	@ctest --preset release --parallel $(JOBS)
	@$(CHECKED) python -m pytest --numprocesses $(JOBS) --dist loadfile

# For the edit loop: the unit tests but the simulations, and the end-to-end tests that QUICK names. It needs no libtorch.
test-quick: core checks
	@cmake --build --preset release --parallel $(JOBS) --target querist_tests
	@build/bin/querist_tests '~[simulation]~[data]~[encoders]'
	@$(CHECKED) python -m pytest --numprocesses $(JOBS) -m 'not data' $(QUICK:%=tests/end_to_end/test_%.py)

# Only the tests on real data.
test-data: build-tests
	@test -n "$$QUERIST_DATA" || { echo "make test-data needs QUERIST_DATA" >&2; exit 2; }
	@ctest --preset release --parallel $(JOBS) --label-regex data --no-tests=error
	@$(CHECKED) python -m pytest --numprocesses $(JOBS) --dist loadfile -m data

test-live: build python
	@ci/setup live
	@test -f .tools/live/model.gguf || .tools/live/bin/python ci/make_gguf.py $(LIVE_MODEL) .tools/live/model.gguf
	@test -f .tools/live/embedder.gguf || .tools/live/bin/python ci/make_gguf.py $(LIVE_EMBEDDER) .tools/live/embedder.gguf
	@$(CHECKED) python -m pytest tests/end_to_end/live_server.py tests/end_to_end/live_training.py

test-install: package checks
	@PATH="$(SYSTEM_PATH)" ci/setup-system install
	@$(CHECKED) SYSTEM_PATH="$(SYSTEM_PATH)" SYSTEM_PYTHON="$(shell command -v $(PYTHON))" \
		python -m pytest --numprocesses $(JOBS) tests/end_to_end/installed.py

test-slurm: build checks
	@ci/setup-system slurm
	@$(CHECKED) python -m pytest tests/end_to_end/slurm.py

test-pages: build checks
	@ci/setup-system pages
	@$(CHECKED) python -m pytest --numprocesses $(JOBS) tests/end_to_end/pages.py tests/end_to_end/study_pages.py

published: build
	@ci/publish results/published
	@build/bin/querist verify build/published/runs --board results/published/board.json

published-leaderboard: build
	@ci/publish-leaderboard results/published

published-training: build
	@JOBS=$(JOBS) ci/publish-training results/published/training

# Only rounded tables are compared: the last digits of the others may differ between C libraries.
check-published: build
	@ci/publish build/published-tables
	@diff results/published/whole-splits.md build/published-tables/whole-splits.md
	@diff results/published/whole-splits.csv build/published-tables/whole-splits.csv

build-sanitized:
	@ci/setup build
	@cmake --preset sanitize $(CONFIGURE) -DQUERIST_UNITY=ON >/dev/null
	@cmake --build --preset sanitize --parallel $(JOBS) --target querist_tests querist_kernel_tests

sanitize: build-sanitized
	@ctest --preset sanitize --parallel $(JOBS) --label-exclude 'data|simulation|encoders'

fuzz: checks
	@ci/setup build
	@cmake --preset sanitize -B build/fuzz $(CONFIGURE) -DQUERIST_FUZZ=ON -DQUERIST_WERROR=OFF -DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1" \
		-DCMAKE_CXX_COMPILER="$(TOOLS)/checks/bin/clang++-22" \
		-DCMAKE_CXX_FLAGS="--gcc-toolchain=$(TOOLS)/build --sysroot=$(TOOLS)/build/x86_64-conda-linux-gnu/sysroot" >/dev/null
	@cmake --build build/fuzz --parallel $(JOBS) --target querist_fuzzer
	@ci/fuzz $(FUZZ_SECONDS)

lint: checks
	@ci/setup build
	@ci/setup neural
	@cmake --preset release -B build/lint/unity $(CONFIGURE) -DQUERIST_UNITY=ON >/dev/null
	@$(CHECKED) JOBS=$(JOBS) ci/lint

format: checks
	@git ls-files -z -co --exclude-standard '*.cpp' '*.hpp' '*.h' '*.cu' '*.cuh' | $(CHECKED) xargs -0 clang-format -i
	@$(CHECKED) ruff format --quiet

.tools/rivals/requirements.txt: benchmarks/requirements.txt | checks
	@.tools/checks/bin/python -m venv --clear .tools/rivals
	@.tools/rivals/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@cp $< $@

# They need the real data of DOCCI, PACIFIC, MovieLens and NQ-Open, and the last ones need $QUERIST_DATA.
races: export PYTHONPATH := build/python
races: python .tools/rivals/requirements.txt
	@.tools/rivals/bin/python benchmarks/race_text.py 1
	@.tools/rivals/bin/python benchmarks/race_text.py $(JOBS)
	@.tools/rivals/bin/python benchmarks/race_bootstrap.py
	@.tools/rivals/bin/python benchmarks/race_episodes.py
	@.tools/rivals/bin/python benchmarks/race_threads.py
	@cmake --build --preset release --parallel $(JOBS) --target querist_encoder_probe
	@$(CHECKED) python benchmarks/race_encoders.py 1
	@$(CHECKED) python benchmarks/race_encoders.py $(JOBS)

bench: build races
	@cmake --build --preset release --parallel $(JOBS) --target querist_benchmarks querist_probe querist_projection_benchmark
	@$(CHECKED) python benchmarks/scale.py
	@$(CHECKED) python benchmarks/readers.py
	@$(CHECKED) python benchmarks/themes.py
	@$(CHECKED) python benchmarks/study_errors.py
	@build/bin/querist_benchmarks
	@build/bin/querist_projection_benchmark
	@$(CHECKED) python benchmarks/throughput.py build/bin/querist
	@$(CHECKED) PYTHONPATH=build/python python benchmarks/env_steps.py
	@$(CHECKED) python benchmarks/decoder.py build/bin/querist_probe

clean:
	rm -rf build
