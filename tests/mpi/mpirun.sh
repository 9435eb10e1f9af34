#!/bin/sh
# Usage: mpirun.sh RANKS PROGRAM...
# Open MPI's mpirun, kept to this machine: no remote launcher, shared memory between ranks, and loopback for the rest.

# Whatever its settings, mpirun listens on every interface. So it gets a network that has only loopback, where it can.
if [ -z "${ON_LOOPBACK:-}" ]; then
    own_network="unshare --net"
    [ "$(id -u)" = 0 ] || own_network="$own_network --map-root-user"
    if $own_network ip link set lo up 2>/dev/null; then
        ON_LOOPBACK=1 exec $own_network sh -c 'ip link set lo up && exec sh "$@"' sh "$0" "$@"
    fi
    echo "no network namespace is available, so mpirun listens on every interface while it runs" >&2
fi

ranks=$1
shift
[ "$(id -u)" != 0 ] || set -- --allow-run-as-root "$@"
exec mpirun -n "$ranks" --host "localhost:$ranks" --oversubscribe --timeout 300 \
    --mca plm isolated --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader \
    --mca btl_vader_single_copy_mechanism none "$@"
