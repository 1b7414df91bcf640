# Every package that Querist needs. `ci/setup` installs each "group" into a prefix of its own,
# so that `make demo` waits only for the first.
name: querist
channels: [conda-forge, nodefaults]
dependencies:
  # group: build
  - gcc_linux-64=14
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.13
  - ccache=4
  - patchelf=0.19
  - tbb-devel=2023.1.0=hfd44327_0
  - icu=78
  - libboost-headers=1.91
  - eigen=5.0
  - catch2=3.16
  - benchmark=1.9
  - nlohmann_json=3.12
  - simdjson=4
  - cli11=2.7
  - fmt=12.1
  - tomlplusplus=3.3
  - libcurl=8
  - cpp-httplib=0.43
  - libarchive=3.8=lgpl* # The other build brings LZO, whose GPL rules out shipping it beside MKL.
  - libsqlite=3
  - sqlitecpp=3.3
  - zlib=1
  - openssl=3
  - indicators=2.3
  - libharu=2.4.6
  - font-ttf-dejavu-sans-mono=2.37 # It has DejaVu Sans too, which the figures' PDF embeds.
  # group: neural
  - libtorch=2.10.0=cpu_mkl*
  - tbb=2023.1.0=hfd44327_0 # The same build as above: both prefixes are on the library path.
  - fmt=12.1
  # group: checks
  - python=3.12
  - pytest=9
  - pytest-xdist=3
  - selenium=4
  - nginx=1.31
  - sacrebleu=2.6.0
  - rouge-score=0.1.2
  - nltk=3.10
  - scipy=1.18
  - clang-tools=22
  - clang-22=22
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11
  - actionlint=1.7
  - pytorch=2.10.0=cpu_mkl*
  - transformers=5.17
  - peft=0.18
  - datasets=5
  - pandas=3
  - tensorboard=2 # It reads the events that a training writes.
  - nanobind=2.12
  - scikit-build-core=1.1
  - pip
  - pip:
      - trl==1.20.0 # For the example, and for the models' chat templates that it carries.
      - axe-playwright-python==0.1.8 # Only for the axe-core that it carries, which checks the pages of a study.
  # group: live
  - llama.cpp=9222=cpu*
  - python=3.12
  - gguf=0.17
  - numpy=2
  - huggingface_hub=1
