# Everything that builds, runs and tests spide, with no root. docs/install.md has the commands.
name: spide
channels:
  - conda-forge
  - nodefaults
dependencies:
  - __glibc >=2.28
  - sysroot_linux-64 2.28.*
  - binutils
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - pkg-config
  - openmpi 5.*
  - hdf5 2.* nompi*
  - libboost-devel
  - eigen 5.*
  - libhwy 1.*
  - fmt 12.*
  - liblzf
  - libutf8proc
  - nanoflann 1.*
  - nlohmann_json
  - openssl
  - pugixml
  - xxhash
  - zlib
  - plotly 7.*
  - gtest
  - benchmark
