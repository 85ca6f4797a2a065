#!/bin/sh
# Installs the system's part of the set-up, where it is missing.
# Usage: scripts/system.sh base|browser|servers|compose
set -eu
PATH=$PATH:/usr/sbin:/sbin

say() { echo "$*" >&2; }
has() { command -v "$1" >/dev/null; }

apt_get() {
    set -- env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need PACKAGE MEGABYTES: queues a package for `install_needed`.
packages=""
megabytes=0
need() {
    packages="$packages $1"
    megabytes=$((megabytes + $2))
}

install_needed() {
    [ -n "$packages" ] || return 0
    if ! has apt-get; then
        say "There is no apt here: install your system's equivalent of$packages"
        return 1
    fi
    say "Installing with apt (about $megabytes MB to download):$packages"
    # One unreachable repository fails the update, though the others may serve.
    apt_get update || true
    # shellcheck disable=SC2086
    apt_get install --yes --no-install-recommends $packages >/dev/null
}

has_font() { has fc-list && [ -n "$(fc-list "$1")" ]; }
has_library() { ldconfig -p | grep -qF "$1"; }

base() {
    (cd / && python3 -c 'import ensurepip' 2>/dev/null) || need python3-venv 15
    has_library libatomic.so.1 || need libatomic1 1 # For Playwright's driver.
    # OpenCV, which paddleocr imports, links to these two.
    has_library libGL.so.1 || need libgl1 40
    has_library libglib-2.0.so.0 || need libglib2.0-0 2
    has fc-list || need fontconfig 1
    has_font "Noto Sans CJK SC" || need fonts-noto-cjk 57
    has_font "Noto Sans Thai" || need fonts-noto-core 12
    # Without apt, the missing parts have been named and the rest can still be set up.
    install_needed || ! has apt-get
}

browser() {
    has chromium-headless-shell && return 0
    for folder in "${PLAYWRIGHT_BROWSERS_PATH:-${XDG_CACHE_HOME:-$HOME/.cache}/ms-playwright}"/chromium_headless_shell-*; do
        [ -e "$folder/INSTALLATION_COMPLETE" ] && return 0
    done
    need chromium-headless-shell 130
    install_needed && return 0
    say "Downloading Playwright's headless Chromium instead (about 120 MB, and the libraries it needs)"
    if has apt-get; then .venv/bin/playwright install-deps chromium; fi
    .venv/bin/playwright install chromium --only-shell
}

servers() {
    has initdb || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || need postgresql 60
    has redis-server || need redis-server 2
    has wget || need wget 1 # It writes the WARCs that the tests read.
    # The programs that the tests load blocklists into. These two packages hold no service.
    has named-checkzone || need bind9-utils 2
    has dnsmasq || need dnsmasq-base 1
    install_needed
    unpack unbound squid
}

# Installing these packages would start their services, so only their programs are taken, into .venv.
unpack() {
    for program in "$@"; do
        has "$program" || [ -x ".venv/bin/$program" ] && continue
        has apt-get || { say "There is no apt here: install $program" && return 1; }
        say "Unpacking Debian's $program into .venv (about 3 MB to download)"
        apt-cache show "$program" >/dev/null 2>&1 || apt_get update || true
        folder=$(mktemp -d)
        (cd "$folder" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$program")
        packages="" megabytes=0
        for library in $(dpkg-deb --field "$folder"/*.deb Depends | grep -oE '\blib[^ ,]+' | grep -v perl); do
            dpkg-query --status "$library" 2>/dev/null | grep -q 'ok installed' || need "$library" 1
        done
        install_needed
        dpkg-deb --extract "$folder"/*.deb "$folder"
        # Debian's squid is named after its TLS library.
        cp "$(ls "$folder/usr/sbin/$program" "$folder/usr/sbin/$program-gnutls" 2>/dev/null | head -1)" ".venv/bin/$program"
        rm -r "$folder"
    done
}

# For the test of docker-compose.yml, which needs no Docker engine. Debian 12's docker-compose is too old.
compose() {
    program=.venv/bin/docker-compose
    [ -x $program ] && return 0
    rm -f $program
    if docker compose version >/dev/null 2>&1; then
        printf '#!/bin/sh\nexec docker compose "$@"\n' >$program
        chmod +x $program
    elif has micromamba && say "Installing docker-compose from conda-forge (about 10 MB to download)" &&
        micromamba create --yes --quiet --prefix "$PWD/.venv/compose" --channel conda-forge docker-compose; then
        ln -s ../compose/bin/docker-compose $program
    else
        say "docker-compose.yml will NOT be validated: that needs Docker's compose plugin, or micromamba"
    fi
}

case ${1:-} in
base | browser | servers | compose) "$1" ;;
*) say "usage: $0 base|browser|servers|compose" && exit 2 ;;
esac
