/*
 * Formats that never reach the guest
 *
 * They give rules a way to name an entry's destination, an interrupt, a
 * failure and the state of the device just as they name wire fields.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

FORMAT(routed_cqe, 68)
NESTED(routed_cqe, cqe, 0x0, cqe)
FIELD(routed_cqe, cqn, 0x208, 24)

FORMAT(routed_eqe, 68)
NESTED(routed_eqe, eqe, 0x0, eqe)
FIELD(routed_eqe, eqn, 0x218, 8)

FORMAT(irq, 4)
FIELD(irq, vector, 0x14, 12)

FORMAT(cmd_failure, 8)
ENUM(cmd_failure, status, 0x0, 8, STATUS)
ENUM(cmd_failure, delivery_status, 0x9, 7, DELIVERY)
FIELD(cmd_failure, syndrome, 0x20, 32)

FORMAT(wqe_failure, 4)
FIELD(wqe_failure, hw_syndrome, 0x0, 8)
FIELD(wqe_failure, hw_syndrome_type, 0x8, 4)
FIELD(wqe_failure, vendor_syndrome, 0x10, 8)
ENUM(wqe_failure, syndrome, 0x18, 8, SYNDROME)

/* Zero leaves a part of the device as it is. */
FORMAT(device_state, 8)
ENUM(device_state, health, 0x0, 8, HEALTH)
ENUM(device_state, heartbeat, 0x8, 8, HEARTBEAT)
ENUM(device_state, link, 0x10, 8, LINK)
ENUM(device_state, reads, 0x18, 8, READS)
ENUM(device_state, synd, 0x20, 8, HEALTH_SYND)
ENUM(device_state, tracer, 0x28, 8, TRACER)
FIELD(device_state, ext_synd, 0x30, 16)

/* The parameters are 64 bits each, and the text follows them. */
FORMAT(trace_message, 16)
NESTED(trace_message, record, 0x0, tracer_event)
FIELD(trace_message, has_text, 0x40, 1)
FIELD(trace_message, parameter_count, 0x58, 8)
BYTES(trace_message, parameters, 0x80)

/* The vendor capability, each dword as a number; see the driver's pci_vsc.c. */
FORMAT(vsc, 24)
FIELD(vsc, vsc_status, 0x20, 3)
FIELD(vsc, vsc_space, 0x30, 16)
FIELD(vsc, vsc_counter, 0x40, 32)
FIELD(vsc, vsc_semaphore, 0x60, 32)
FIELD(vsc, vsc_flag, 0x80, 1)
FIELD(vsc, vsc_address, 0x82, 30)
FIELD(vsc, vsc_data, 0xa0, 32)

/* All that the driver reads from the card itself, and which part it reads. */
FORMAT(registers, 4156)
NESTED(registers, init_seg, 0x0, init_seg)
NESTED(registers, vsc, 0x8100, vsc)
ENUM(registers, region, 0x81c0, 8, REGION)
