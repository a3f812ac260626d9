/*
 * Queue pairs, shared receive queues and RoCE addresses
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

FORMAT(ads, 44)
FIELD(ads, fl, 0x0, 1)
FIELD(ads, pkey_index, 0x10, 16)
FIELD(ads, grh, 0x28, 1)
FIELD(ads, ack_timeout, 0x40, 5)
FIELD(ads, src_addr_index, 0x48, 8)
FIELD(ads, hop_limit, 0x58, 8)
FIELD(ads, tclass, 0x64, 8)
FIELD(ads, flow_label, 0x6c, 20)
BYTES(ads, rgid_rip, 0x80)
FIELD(ads, dscp, 0x10a, 6)
FIELD(ads, udp_sport, 0x110, 16)
FIELD(ads, eth_prio, 0x121, 3)
FIELD(ads, vhca_port_num, 0x128, 8)
FIELD(ads, rmac_47_32, 0x130, 16)
FIELD(ads, rmac_31_0, 0x140, 32)

FORMAT(qpc, 232)
ENUM(qpc, state, 0x0, 4, QP_STATE)
ENUM(qpc, st, 0x8, 8, QP_ST)
FIELD(qpc, pm_state, 0x13, 2)
FIELD(qpc, pd, 0x28, 24)
FIELD(qpc, mtu, 0x40, 3)
FIELD(qpc, log_msg_max, 0x43, 5)
FIELD(qpc, log_rq_size, 0x49, 4)
FIELD(qpc, log_rq_stride, 0x4d, 3)
FIELD(qpc, no_sq, 0x50, 1)
FIELD(qpc, log_sq_size, 0x51, 4)
FIELD(qpc, rlky, 0x5b, 1)
FIELD(qpc, counter_set_id, 0x60, 8)
FIELD(qpc, uar_page, 0x68, 24)
FIELD(qpc, user_index, 0x88, 24)
FIELD(qpc, log_page_size, 0xa3, 5)
FIELD(qpc, remote_qpn, 0xa8, 24)
NESTED(qpc, primary_address_path, 0xc0, ads)
FIELD(qpc, log_ack_req_freq, 0x380, 4)
FIELD(qpc, log_sra_max, 0x388, 3)
FIELD(qpc, retry_count, 0x38d, 3)
FIELD(qpc, rnr_retry, 0x390, 3)
FIELD(qpc, next_send_psn, 0x3c8, 24)
FIELD(qpc, cqn_snd, 0x3e8, 24)
FIELD(qpc, deth_sqpn, 0x408, 24)
FIELD(qpc, log_rra_max, 0x488, 3)
FIELD(qpc, atomic_mode, 0x48c, 4)
FIELD(qpc, rre, 0x490, 1)
FIELD(qpc, rwe, 0x491, 1)
FIELD(qpc, rae, 0x492, 1)
FIELD(qpc, page_offset, 0x494, 6)
FIELD(qpc, min_rnr_nak, 0x4a3, 5)
FIELD(qpc, next_rcv_psn, 0x4a8, 24)
FIELD(qpc, xrcd, 0x4c8, 24)
FIELD(qpc, cqn_rcv, 0x4e8, 24)
FIELD(qpc, dbr_addr, 0x500, 64)
FIELD(qpc, q_key, 0x540, 32)
FIELD(qpc, rq_type, 0x565, 3)
FIELD(qpc, srqn_rmpn_xrqn, 0x568, 24)
FIELD(qpc, hw_sq_wqebb_counter, 0x5a0, 16)
FIELD(qpc, sw_sq_wqebb_counter, 0x5b0, 16)
FIELD(qpc, hw_rq_counter, 0x5c0, 32)
FIELD(qpc, sw_rq_counter, 0x5e0, 32)
FIELD(qpc, dbr_umem_valid, 0x683, 1)

FORMAT(create_qp_in, 272)
NESTED(create_qp_in, qpc, 0xc0, qpc)
FIELD(create_qp_in, wq_umem_offset, 0x800, 64)
FIELD(create_qp_in, wq_umem_id, 0x840, 32)
FIELD(create_qp_in, wq_umem_valid, 0x860, 1)
BYTES(create_qp_in, pas, 0x880)

FORMAT(create_qp_out, 16)
FIELD(create_qp_out, qpn, 0x48, 24)

FORMAT(destroy_qp_in, 16)
FIELD(destroy_qp_in, qpn, 0x48, 24)

FORMAT(rst2init_qp_in, 272)
FIELD(rst2init_qp_in, qpn, 0x48, 24)
FIELD(rst2init_qp_in, opt_param_mask, 0x80, 32)
NESTED(rst2init_qp_in, qpc, 0xc0, qpc)

FORMAT(query_qp_in, 16)
FIELD(query_qp_in, qpn, 0x48, 24)

FORMAT(query_qp_out, 272)
NESTED(query_qp_out, qpc, 0xc0, qpc)

FORMAT(rmpc, 240)
FIELD(rmpc, state, 0x8, 4)
NESTED(rmpc, wq, 0x180, wq)

FORMAT(create_rmp_in, 272)
NESTED(create_rmp_in, ctx, 0x100, rmpc)

FORMAT(create_rmp_out, 16)
FIELD(create_rmp_out, rmpn, 0x48, 24)

FORMAT(destroy_rmp_in, 16)
FIELD(destroy_rmp_in, rmpn, 0x48, 24)

FORMAT(modify_rmp_in, 272)
FIELD(modify_rmp_in, rmp_state, 0x40, 4)
FIELD(modify_rmp_in, rmpn, 0x48, 24)
FIELD(modify_rmp_in, bitmask, 0x80, 64)
NESTED(modify_rmp_in, ctx, 0x100, rmpc)

FORMAT(query_rmp_in, 16)
FIELD(query_rmp_in, rmpn, 0x48, 24)

FORMAT(query_rmp_out, 272)
NESTED(query_rmp_out, rmp_context, 0x100, rmpc)

FORMAT(xrc_srqc, 64)
FIELD(xrc_srqc, state, 0x0, 4)
FIELD(xrc_srqc, log_xrc_srq_size, 0x4, 4)
FIELD(xrc_srqc, log_rq_stride, 0x25, 3)
FIELD(xrc_srqc, xrcd, 0x28, 24)
FIELD(xrc_srqc, page_offset, 0x40, 6)
FIELD(xrc_srqc, dbr_umem_valid, 0x47, 1)
FIELD(xrc_srqc, cqn, 0x48, 24)
FIELD(xrc_srqc, log_page_size, 0x82, 6)
FIELD(xrc_srqc, user_index, 0x88, 24)
FIELD(xrc_srqc, pd, 0xc8, 24)
FIELD(xrc_srqc, lwm, 0xe0, 16)
FIELD(xrc_srqc, db_record_addr_h, 0x140, 32)
FIELD(xrc_srqc, db_record_addr_l, 0x160, 30)

FORMAT(create_xrc_srq_in, 272)
NESTED(create_xrc_srq_in, xrc_srq_context_entry, 0x80, xrc_srqc)
FIELD(create_xrc_srq_in, xrc_srq_umem_valid, 0x2e0, 1)
BYTES(create_xrc_srq_in, pas, 0x880)

FORMAT(create_xrc_srq_out, 16)
FIELD(create_xrc_srq_out, xrc_srqn, 0x48, 24)

FORMAT(destroy_xrc_srq_in, 16)
FIELD(destroy_xrc_srq_in, xrc_srqn, 0x48, 24)

FORMAT(arm_xrc_srq_in, 16)
FIELD(arm_xrc_srq_in, xrc_srqn, 0x48, 24)
FIELD(arm_xrc_srq_in, lwm, 0x70, 16)

FORMAT(query_xrc_srq_in, 16)
FIELD(query_xrc_srq_in, xrc_srqn, 0x48, 24)

FORMAT(query_xrc_srq_out, 272)
NESTED(query_xrc_srq_out, xrc_srq_context_entry, 0x80, xrc_srqc)

FORMAT(alloc_xrcd_out, 16)
FIELD(alloc_xrcd_out, xrcd, 0x48, 24)

FORMAT(dealloc_xrcd_in, 16)
FIELD(dealloc_xrcd_in, xrcd, 0x48, 24)

FORMAT(alloc_q_counter_out, 16)
FIELD(alloc_q_counter_out, counter_set_id, 0x58, 8)

FORMAT(dealloc_q_counter_in, 16)
FIELD(dealloc_q_counter_in, counter_set_id, 0x58, 8)

FORMAT(query_q_counter_in, 32)
FIELD(query_q_counter_in, clear, 0xc0, 1)
FIELD(query_q_counter_in, counter_set_id, 0xf8, 8)

FORMAT(query_q_counter_out, 256)
FIELD(query_q_counter_out, out_of_buffer, 0x180, 32)

FORMAT(roce_addr_layout, 32)
BYTES(roce_addr_layout, source_l3_address, 0x0)
FIELD(roce_addr_layout, vlan_valid, 0x83, 1)
FIELD(roce_addr_layout, vlan_id, 0x84, 12)
FIELD(roce_addr_layout, source_mac_47_32, 0x90, 16)
FIELD(roce_addr_layout, source_mac_31_0, 0xa0, 32)
FIELD(roce_addr_layout, roce_l3_type, 0xd4, 4)
FIELD(roce_addr_layout, roce_version, 0xd8, 8)

FORMAT(set_roce_address_in, 48)
FIELD(set_roce_address_in, roce_address_index, 0x40, 16)
NESTED(set_roce_address_in, roce_address, 0x80, roce_addr_layout)

FORMAT(query_roce_address_in, 16)
FIELD(query_roce_address_in, roce_address_index, 0x40, 16)

FORMAT(query_roce_address_out, 48)
NESTED(query_roce_address_out, roce_address, 0x80, roce_addr_layout)

FORMAT(query_hca_vport_pkey_in, 16)
FIELD(query_hca_vport_pkey_in, pkey_index, 0x70, 16)

FORMAT(pkey, 4)
FIELD(pkey, pkey, 0x10, 16)

FORMAT(query_hca_vport_pkey_out, 20)
NESTED(query_hca_vport_pkey_out, pkey, 0x80, pkey)
