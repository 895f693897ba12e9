#!/usr/bin/env bash
# ./setup.sh run  [CMAKE OPTIONS]  installs what is missing, builds and runs the main job
# ./setup.sh test [CMAKE OPTIONS]  installs what is missing, builds and runs the tests
# ./setup.sh study KIND [OPTIONS]  installs what is missing, builds and runs poisson7-study
#
# Packages are installed on Debian and Ubuntu. For other systems see docs/building.md.
set -euo pipefail

say() {
  echo "setup.sh: $*" >&2
}

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

install_packages() {
  local package missing=()
  if ! command -v apt-get >/dev/null; then
    say "this is not Debian or Ubuntu: going on with what is installed"
    return
  fi
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  apt_get update || say "some package lists could not be refreshed"
  apt_get install -y --no-remove --no-install-recommends "${missing[@]}"
}

# Debian's openmpi-bin and mpich bring an mpicc, but no headers.
has_mpi() {
  mpicc -E -x c - <<<'#include <mpi.h>' &>/dev/null
}

# An MPI that is already there stays the default one.
build_packages() {
  echo build-essential cmake pkg-config libhwloc-dev libjansson-dev zlib1g-dev
  if has_mpi && ! is_installed libopenmpi-dev; then
    echo libhdf5-dev
  else
    echo libopenmpi-dev openmpi-bin libhdf5-openmpi-dev libptscotch-dev
  fi
}

test_packages() {
  echo git iproute2 libcmocka-dev python3-{pytest,pytest-xdist,numpy,scipy,h5py,matplotlib,tqdm}
}

# One line for each GPU: its architecture, such as 90.
list_gpus() {
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    sed -n 's/^\([0-9]*\)\.\([0-9]\)$/\1\2/p' || true
}

has_cuda() {
  [[ $(nvcc --version 2>/dev/null) =~ release\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 12))
}

# The distribution's toolkit, if it is new enough and leaves the running driver's files alone.
install_cuda() {
  local plan
  plan=$(apt-get -s install --no-install-recommends nvidia-cuda-toolkit 2>/dev/null) || return 0
  if grep -Eq '^Inst nvidia-cuda-toolkit \(1[2-9]\.' <<<"$plan" &&
    ! grep -Eq '^(Remv |Inst (libcuda1|libnvidia-compute|nvidia-driver|nvidia-kernel))' <<<"$plan"; then
    install_packages nvidia-cuda-toolkit
  fi
}

# Each GPU generation takes minutes to compile: only those present are built, or else one.
build() {
  local architectures options=()
  architectures=$(list_gpus | sort -u | paste -sd ';')
  [[ ! $architectures ]] || has_cuda || install_cuda
  if has_cuda; then
    options=(-DP7_CUDA=ON "-DCMAKE_CUDA_COMPILER=$(command -v nvcc)"
      "-DCMAKE_CUDA_ARCHITECTURES=${architectures:-90}")
  else
    [[ ! $architectures ]] || say "there is a GPU but no CUDA Toolkit 12 or later: building for the CPU"
    ! command -v nvcc >/dev/null || options=(-DP7_CUDA=OFF)
  fi
  cmake -S . -B build "${options[@]}" "$@"
  cmake --build build --parallel "$(nproc)" "${targets[@]}"
}

# A size that does not fit ends with exit code 4, and the next one is tried.
run_main_job() {
  local n command code sizes=(160 100)
  if has_cuda && [[ $(list_gpus) ]]; then
    sizes=(600 400 256 160)
  fi
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  for n in "${sizes[@]}"; do
    command=(mpirun --bind-to none -np 1 build/poisson7 -p "$n" "$n" "$n")
    say "${command[*]}"
    code=0
    "${command[@]}" || code=$?
    ((code == 4)) || break
  done
  return "$code"
}

# The distribution's packages belong to its own Python, which need not be the first on PATH.
run_tests() {
  local width
  width=$(($(nproc) < 8 ? $(nproc) : 8))
  ctest --test-dir build --parallel "$width" --output-on-failure --no-tests=error
  mkdir -p build/python
  ! is_installed python3-pytest || ln -sf /usr/bin/python3 build/python/python3
  PATH=$PWD/build/python:$PATH tests/support/crowded.sh \
    python3 -m pytest -q --numprocesses "$width" --dist loadfile --durations 10
  [[ ! $(list_gpus) ]] || ! has_cuda || say "tests/gpu.sh runs the same tests on the GPU"
}

run_study() {
  local python=python3
  ! is_installed python3-matplotlib || python=/usr/bin/python3
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  "$python" jobs/poisson7-study "${@:-strong}"
}

main() {
  local packages
  cd "$(dirname "${BASH_SOURCE[0]}")"
  PATH=$PATH:/usr/local/cuda/bin
  case ${1-} in
  run)
    read -ra packages <<<"$(build_packages | xargs)"
    targets=(--target poisson7)
    ;;
  study)
    read -ra packages <<<"$(build_packages | xargs) python3-h5py python3-matplotlib python3-tqdm"
    install_packages "${packages[@]}"
    targets=(--target poisson7)
    build
    run_study "${@:2}"
    return
    ;;
  test)
    read -ra packages <<<"$( (build_packages && test_packages) | xargs)"
    targets=()
    ;;
  *)
    sed -n '2,6s/^# \?//p' setup.sh >&2
    exit 2
    ;;
  esac
  install_packages "${packages[@]}"
  build "${@:2}"
  if [[ $1 == run ]]; then run_main_job; else run_tests; fi
}

# .ci/run reads this file for its functions.
[[ ${BASH_SOURCE[0]} != "$0" ]] || main "$@"
