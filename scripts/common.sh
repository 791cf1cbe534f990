# What the Makefile and the other scripts share: their settings, the caches, and the timing of
# stages. It is read with `.`, from the root of the checkout.

BUILD=${BUILD:-build}
JOBS=${JOBS:-$(nproc)}
PYTHON=${PYTHON:-.venv/bin/python}

# Results that outlive the checkout and its build folder: compiled objects, and the code that tests
# compile. Each is keyed on all that decides it, so the folder can be shared by several checkouts,
# and removed at any time between runs.
GRIDSTRIDE_DEV_CACHE=${GRIDSTRIDE_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gridstride-dev}
export GRIDSTRIDE_DEV_CACHE

# ccache compares preprocessed text, comments included, because its quicker direct mode would miss a
# new header that hides an old one. Paths inside the checkout count as relative.
export CCACHE_DIR="$GRIDSTRIDE_DEV_CACHE/ccache" CCACHE_MAXSIZE=1G
export CCACHE_NODIRECT=1 CCACHE_COMMENTS=1 CCACHE_BASEDIR="$PWD"

# pip is told not to compile the modules that it installs, so Python must keep those that it does.
unset PYTHONDONTWRITEBYTECODE

# stage NAME COMMAND...: runs the command, and leaves its duration in $BUILD/durations/NAME.txt.
# The CPU time includes the command's children. Unlike the time on the clock, it does not grow much
# when other stages run at the same moment.
stage() {
    mkdir -p "$BUILD/durations"
    DURATION_FILE=$BUILD/durations/$1.txt bash -c '
        TIMEFORMAT="%0R s for $0 (CPU: %0U s user, %0S s system)"
        { time "$@" 2>&3; } 3>&2 2>"$DURATION_FILE"' "$@"
}

# Prints the latest duration of each stage, the slowest first.
print_stages() {
    echo "The latest duration of each stage, from $BUILD/durations:"
    sort -rn "$BUILD"/durations/*.txt
}
