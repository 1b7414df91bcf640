# rattler-build build --recipe ci/conda/recipe.yaml --channel conda-forge
context:
  version: 0.2.0

package:
  name: querist
  version: ${{ version }}

source:
  path: ../..

build:
  script:
    # This libtorch is for the processor, so an nvcc on the building machine must go unused.
    - cmake -B out -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PREFIX" -DQUERIST_UNITY=ON
      -DCMAKE_CUDA_COMPILER=OFF -DQUERIST_BUILD_TESTS=OFF -DQUERIST_BUILD_BENCHMARKS=OFF
    - cmake --build out --parallel "$CPU_COUNT" --target querist querist-neural
    - cmake --install out

requirements:
  build:
    - gxx_linux-64 14.*
    - sysroot_linux-64 2.28.*
    - cmake >=3.25
    - ninja
  host:
    - cli11 2.*
    - cpp-httplib 0.43.*
    - eigen 5.*
    - fmt 12.*
    - font-ttf-dejavu-sans-mono
    - icu 78.*
    - indicators 2.3.*
    - libarchive 3.* lgpl*
    - libboost-headers
    - libcurl 8.*
    - libharu >=2.4.5
    - libsqlite 3.*
    - libtorch 2.10.* cpu_mkl*
    - llvm-openmp
    - nlohmann_json 3.*
    - openssl 3.*
    - simdjson 4.*
    - sqlitecpp 3.3.*
    - tbb-devel
    - tomlplusplus 3.3.*
    - zlib 1.*
  run:
    - libtorch * cpu_mkl*

tests:
  - script:
      - querist run --suite docci --split sample --policy baseline --policy oracle --limit 2 --out runs
      - querist report runs
      # A tiny model would have to be made with PyTorch, whose libtorch would hide the lack of ours.
      - querist run --suite nq_open --split sample --limit 2 --policy llm:hf:HuggingFaceTB/SmolLM2-135M-Instruct
        --set policy.max_tokens=4 --out checkpoint
      - querist train "$PREFIX/share/querist/recipes/recovery-cpu.toml" --split sample --set policy.max_tokens=4
        --set warm_start.steps=1 --set warm_start.tasks_per_step=1 --set train.steps=1 --set train.tasks_per_step=1
        --set reinforce.group=2 --set validation.tasks=0 --out trained

about:
  summary: A benchmark for assistants that ask clarifying questions
  license: MIT
  license_file: LICENSE
