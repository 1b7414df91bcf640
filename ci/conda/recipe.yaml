# rattler-build build --recipe ci/conda/recipe.yaml --channel conda-forge
context:
  version: 0.1.0

package:
  name: querist
  version: ${{ version }}

source:
  path: ../..

build:
  script:
    - cmake -B out -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PREFIX" -DQUERIST_UNITY=ON
      -DQUERIST_NEURAL=OFF -DQUERIST_BUILD_TESTS=OFF -DQUERIST_BUILD_BENCHMARKS=OFF
    - cmake --build out --parallel "$CPU_COUNT" --target querist
    - cmake --install out

requirements:
  build:
    - gxx_linux-64 14.*
    - sysroot_linux-64 2.28.*
    - cmake >=3.25
    - ninja
  host:
    - cli11 2.*
    - eigen 5.*
    - fmt 12.*
    - icu 78.*
    - indicators 2.3.*
    - libarchive 3.*
    - libboost-headers
    - libcurl 8.*
    - libsqlite 3.*
    - nlohmann_json 3.*
    - openssl 3.*
    - simdjson 4.*
    - tbb-devel
    - tomlplusplus 3.3.*
    - zlib 1.*

tests:
  - script:
      - querist run --suite docci --split sample --policy baseline --policy oracle --out runs
      - querist report runs

about:
  summary: A benchmark for assistants that ask clarifying questions
  license: MIT
  license_file: LICENSE
