#!/bin/sh
# Runs a command where the root control group seems to have a memory limit. Needs a mount namespace of its own.
set -eu
mount -t tmpfs none /sys/fs/cgroup
mkdir /sys/fs/cgroup/memory
echo "$1" | tee /sys/fs/cgroup/memory.max > /sys/fs/cgroup/memory/memory.limit_in_bytes
shift
IN_GROUP=1 exec "$@"
