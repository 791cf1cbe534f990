#!/bin/sh
# Installs what is missing for each of the named parts, and does nothing if all is there.
#
#   build   cc, CMake, xxHash and Jansson        nvrtc   NVRTC, if there is no CUDA toolkit
#   test    cmocka, OpenBLAS, Chromium, pytest   nvcc    nvcc too, and a C++ compiler
#   lint    clang-format, clang-tidy, ruff, mypy full    clang's sanitizers, an Arm compiler, QEMU
#   cublas  for the GPU's benchmarks             pocl    for the simulator's
#   oclgrind  for the checker's                  scripts Numba and PyCUDA, once the command is built
#   python  Python's headers and pip, for the module
set -eu
cd "$(dirname "$0")/.."
wheels=${BUILD:-build}/wheels

install() {
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    if ! command -v apt-get >/dev/null; then
        echo "setup: please install what Debian calls: $*" >&2
        exit 1
    fi
    echo "setup: installing $*"
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

need_command() { command -v "$1" >/dev/null || install "$2"; }
need_header() { echo "#include <$1>" | cc -E - >/dev/null 2>&1 || install "$2"; }

need_venv() {
    [ -x .venv/bin/pip ] && return
    python3 -c 'import ensurepip' 2>/dev/null || install python3 python3-venv
    python3 -m venv .venv
}

need_python_tools() {
    need_venv
    cmp -s requirements-dev.txt .venv/installed.txt && return
    .venv/bin/pip install -q --disable-pip-version-check -r requirements-dev.txt
    cp requirements-dev.txt .venv/installed.txt
}

# NVIDIA's own wheels, under NVIDIA's licence: https://docs.nvidia.com/cuda/eula/
install_wheels() {
    need_venv
    echo "setup: installing NVIDIA's wheels into $wheels"
    .venv/bin/pip install -q --disable-pip-version-check --upgrade --target "$wheels" \
        'nvidia-cuda-nvrtc==13.0.*' 'nvidia-cuda-runtime==13.0.*' 'nvidia-cuda-cccl==13.0.*' \
        'nvidia-cuda-crt==13.0.*' "$@"
}

# PyCUDA comes as source, and is linked with our driver.
need_script_libraries() {
    venv=$PWD/.venv/cuda
    cmp -s tests/scripts/requirements.txt "$venv/installed.txt" && return
    echo "setup: installing Numba and PyCUDA into $venv"
    need_venv
    python3 -m venv "$venv"
    "$venv/bin/pip" install -q --disable-pip-version-check -r tests/scripts/requirements.txt
    CXXFLAGS='-O0 -g0' "${BUILD:-build}/gridstride" run --device sim -- \
        "$venv/bin/pip" install -q --disable-pip-version-check --no-cache-dir 'pycuda==2026.1.*'
    cp tests/scripts/requirements.txt "$venv/installed.txt"
}

has_library() {
    for folder in "$wheels/nvidia/cu13/lib" "${CUDA_HOME:-/usr/local/cuda}/lib64"; do
        [ -e "$folder/$1" ] && return
    done
    PATH=$PATH:/sbin ldconfig -p 2>/dev/null | grep -qF "$1"
}

has_nvrtc() { has_library libnvrtc.so.13; }

has_nvcc() {
    for each in "$wheels/nvidia/cu13/bin/nvcc" "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc" nvcc; do
        "$each" --version 2>/dev/null | grep -q 'release 13' && return
    done
    return 1
}

set -f
compiler='nvidia-cuda-nvcc==13.0.* nvidia-nvvm==13.0.* nvidia-cuda-profiler-api==13.0.* nvidia-curand==10.4.0.*'

for part; do
    case $part in
    build)
        need_command cc build-essential
        need_command make make
        need_command cmake cmake
        need_header xxhash.h libxxhash-dev
        need_header jansson.h libjansson-dev
        ;;
    python)
        need_venv
        headers=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("include"))')
        [ -e "$headers/Python.h" ] || install python3-dev
        ;;
    nvrtc) has_nvrtc || install_wheels ;;
    nvcc)
        need_command c++ g++
        has_nvrtc && has_nvcc || install_wheels $compiler
        ;;
    cublas)
        has_library libcublas.so.13 || install_wheels $compiler 'nvidia-cublas==13.1.*'
        ;;
    pocl)
        need_header CL/cl.h ocl-icd-opencl-dev
        [ -e /etc/OpenCL/vendors/pocl.icd ] || install pocl-opencl-icd
        ;;
    scripts) need_script_libraries ;;
    oclgrind) need_command oclgrind oclgrind ;;
    test)
        need_header cmocka.h libcmocka-dev
        need_command pkg-config pkg-config
        has_library libopenblas.so.0 || install libopenblas-dev
        need_command c++ g++
        need_command chromium chromium
        need_python_tools
        ;;
    lint)
        need_command clang-format clang-format
        need_command clang-tidy clang-tidy
        need_python_tools
        ;;
    full)
        need_command clang clang
        echo "#include <omp.h>" | clang -fopenmp -E - >/dev/null 2>&1 || install libomp-dev
        echo 'int main(void) {}' | clang -x c -fsanitize=address - -o /dev/null 2>/dev/null ||
            install libclang-rt-dev
        if [ "$(uname -m)" = x86_64 ]; then
            need_command aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu
            [ -e /usr/aarch64-linux-gnu/include/stdio.h ] || install libc6-dev-arm64-cross
            need_command qemu-aarch64 qemu-user
        fi
        ;;
    *)
        echo "setup: there is no part '$part'" >&2
        exit 2
        ;;
    esac
done
