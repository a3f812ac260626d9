/*
 * Event queues and completion queues
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

FORMAT(eqc, 64)
FIELD(eqc, status, 0x0, 4)
FIELD(eqc, oi, 0xe, 1)
FIELD(eqc, st, 0x14, 4)
FIELD(eqc, page_offset, 0x54, 6)
FIELD(eqc, log_eq_size, 0x63, 5)
FIELD(eqc, uar_page, 0x68, 24)
FIELD(eqc, intr, 0xb4, 12)
FIELD(eqc, log_page_size, 0xc3, 5)
FIELD(eqc, consumer_counter, 0x148, 24)
FIELD(eqc, producer_counter, 0x168, 24)

FORMAT(create_eq_in, 272)
NESTED(create_eq_in, eq_context_entry, 0x80, eqc)
BYTES(create_eq_in, event_bitmask, 0x2c0)
BYTES(create_eq_in, pas, 0x880)

FORMAT(create_eq_out, 16)
FIELD(create_eq_out, eq_number, 0x58, 8)

FORMAT(destroy_eq_in, 16)
FIELD(destroy_eq_in, eq_number, 0x58, 8)

FORMAT(query_eq_in, 16)
FIELD(query_eq_in, eq_number, 0x58, 8)

FORMAT(query_eq_out, 272)
NESTED(query_eq_out, eq_context_entry, 0x80, eqc)
FIELD(query_eq_out, event_bitmask, 0x2c0, 64)

FORMAT(cqc, 64)
FIELD(cqc, status, 0x0, 4)
FIELD(cqc, dbr_umem_valid, 0x6, 1)
FIELD(cqc, cqe_sz, 0x8, 3)
FIELD(cqc, cc, 0xb, 1)
FIELD(cqc, oi, 0xe, 1)
FIELD(cqc, cq_period_mode, 0xf, 2)
FIELD(cqc, cqe_comp_en, 0x11, 1)
FIELD(cqc, st, 0x14, 4)
FIELD(cqc, page_offset, 0x54, 6)
FIELD(cqc, log_cq_size, 0x63, 5)
FIELD(cqc, uar_page, 0x68, 24)
FIELD(cqc, cq_period, 0x84, 12)
FIELD(cqc, cq_max_count, 0x90, 16)
FIELD(cqc, c_eqn_or_apu_element, 0xa0, 32)
FIELD(cqc, log_page_size, 0xc3, 5)
FIELD(cqc, consumer_counter, 0x148, 24)
FIELD(cqc, producer_counter, 0x168, 24)
FIELD(cqc, dbr_addr, 0x1c0, 64)

FORMAT(create_cq_in, 272)
NESTED(create_cq_in, cq_context, 0x80, cqc)
FIELD(create_cq_in, cq_umem_valid, 0x2e0, 1)
BYTES(create_cq_in, pas, 0x880)

FORMAT(create_cq_out, 16)
FIELD(create_cq_out, cqn, 0x48, 24)

FORMAT(destroy_cq_in, 16)
FIELD(destroy_cq_in, cqn, 0x48, 24)

FORMAT(modify_cq_in, 272)
FIELD(modify_cq_in, cqn, 0x48, 24)
FIELD(modify_cq_in, modify_field_select_resize_field_select, 0x60, 32)
NESTED(modify_cq_in, cq_context, 0x80, cqc)

FORMAT(query_cq_in, 16)
FIELD(query_cq_in, cqn, 0x48, 24)

FORMAT(query_cq_out, 272)
NESTED(query_cq_out, cq_context, 0x80, cqc)

FORMAT(wq, 192)
FIELD(wq, wq_type, 0x0, 4)
FIELD(wq, page_offset, 0x2b, 5)
FIELD(wq, lwm, 0x30, 16)
FIELD(wq, pd, 0x48, 24)
FIELD(wq, uar_page, 0x68, 24)
FIELD(wq, dbr_addr, 0x80, 64)
FIELD(wq, hw_counter, 0xc0, 32)
FIELD(wq, sw_counter, 0xe0, 32)
FIELD(wq, log_wq_stride, 0x10c, 4)
FIELD(wq, log_wq_pg_sz, 0x113, 5)
FIELD(wq, log_wq_sz, 0x11b, 5)
FIELD(wq, dbr_umem_valid, 0x120, 1)
FIELD(wq, wq_umem_valid, 0x121, 1)
FIELD(wq, dbr_umem_id, 0x140, 32)
FIELD(wq, wq_umem_id, 0x160, 32)
FIELD(wq, wq_umem_offset, 0x180, 64)
BYTES(wq, pas, 0x600)
