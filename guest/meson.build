# SPDX-License-Identifier: GPL-2.0-or-later
#
# Programs for the guest.  They are built against the host's rdma-core and run
# on the guest's, which is the same or newer.

ibverbs = dependency('libibverbs')
threads = dependency('threads')

handshake = files('workloads/handshake.c')

shared_library('mlx5sim-handshake', handshake,
               install: true, install_dir: 'lib')

executable('mlx5sim-umr',
           'workloads/umr.c', 'workloads/workload.c', handshake,
           c_args: '-D_GNU_SOURCE',
           dependencies: [ibverbs, threads],
           # The providers, loaded at run time, must find our ioctl() too.
           export_dynamic: true,
           install: true)
