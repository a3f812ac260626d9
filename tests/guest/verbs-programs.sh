#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Defines `each_program SIDE...`, which runs rdma-core's and perftest's programs in turn.
# A SIDE is `serve`, or the address of a server to connect to.

serve() {
    case $1 in
    rping) "$@" -s ;;
    *) "$@" ;;
    esac
}

# No program says when its server is ready, so a client tries until it is.
connect() {
    server=$1 && shift
    case $1 in
    rping) set -- "$@" -c -a "$server" ;;
    ucmatose) set -- "$@" -s "$server" ;;
    *) set -- "$@" "$server" ;;
    esac
    for _ in $(seq 100); do
        sleep 0.5
        if "$@"; then
            return
        fi
    done
    return 1
}

# shellcheck disable=SC2086
run_sides() {
    program=$1 && shift
    jobs=
    for side in "$@"; do
        if [ "$side" = serve ]; then
            serve $program >/tmp/server.log 2>&1 &
        else
            connect "$side" $program >/tmp/client.log 2>&1 &
        fi
        jobs="$jobs $!"
    done
    for job in $jobs; do
        wait "$job" || { echo "failed: $program" && tail /tmp/*.log && exit 1; }
    done
    echo "passed: $program"
}

# By default rxe would ask for more reads in flight than a ConnectX has.
each_program() {
    modprobe rdma_ucm
    for program in 'rping -C 3 -V -S 5000' ucmatose \
        'ibv_rc_pingpong -e -c -g 1 -n 20' 'ibv_uc_pingpong -e -c -g 1 -n 20' \
        'ibv_ud_pingpong -e -c -g 1 -n 20 -s 1000' 'ibv_srq_pingpong -e -c -g 1 -n 20 -q 4' \
        'ib_send_bw -F -x 1 -n 20' 'ib_write_bw -F -x 1 -n 20' 'ib_read_bw -F -x 1 -n 20 -o 16' \
        'ib_atomic_bw -F -x 1 -n 20 -o 16'; do
        run_sides "$program" "$@"
    done
}
