#!/bin/sh
# Writes the random passwords that docker-compose.yml needs, to a file that only its owner can read.
# Usage: scripts/passwords.sh [FILE]
set -eu
file=${1:-$(dirname "$0")/../.env}
umask 077
touch "$file"
chmod 600 "$file"
# A password that is there stays, since the database was made with it.
for name in POSTGRES_PASSWORD DATABASE_PASSWORD REDIS_PASSWORD CONSOLE_PASSWORD; do
    grep -q "^$name=." "$file" && continue
    [ -z "$(tail -c 1 "$file")" ] || echo >>"$file"
    password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    echo "$name=${password:?}" >>"$file"
done
