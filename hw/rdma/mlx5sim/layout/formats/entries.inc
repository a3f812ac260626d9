/*
 * What travels in rings: CQEs, EQEs, WQEs and trace records
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

FORMAT(cqe, 64)
FIELD(cqe, wqe_id, 0x10, 16)
FIELD(cqe, rss_hash_result, 0x60, 32)
FIELD(cqe, rss_hash_type, 0x80, 8)
FIELD(cqe, check_sum, 0xa0, 16)
FIELD(cqe, flags_rqpn, 0xc0, 32)
FIELD(cqe, l4_ok, 0xe5, 1)
FIELD(cqe, l3_ok, 0xe6, 1)
FIELD(cqe, l2_ok, 0xe7, 1)
FIELD(cqe, ip_frag, 0xe8, 1)
FIELD(cqe, l4_hdr_type, 0xe9, 3)
FIELD(cqe, l3_hdr_type, 0xec, 2)
FIELD(cqe, vlan_stripped, 0xef, 1)
FIELD(cqe, vlan_info, 0xf0, 16)
FIELD(cqe, user_index, 0x108, 24)
FIELD(cqe, srqn, 0x108, 24)
FIELD(cqe, immediate, 0x120, 32)
FIELD(cqe, mkey, 0x120, 32) /* of a SIG_ERR */
FIELD(cqe, byte_cnt, 0x160, 32)
/* A striding RQ divides byte_cnt. */
FIELD(cqe, filler, 0x160, 1)
FIELD(cqe, consumed_strides, 0x161, 15)
FIELD(cqe, frame_bytes, 0x170, 16)
FIELD(cqe, timestamp, 0x180, 64)
/* An error CQE keeps its syndromes in the timestamp's low half. */
FIELD(cqe, hw_syndrome, 0x1a0, 8)
FIELD(cqe, hw_syndrome_type, 0x1a8, 4)
FIELD(cqe, vendor_syndrome, 0x1b0, 8)
ENUM(cqe, syndrome, 0x1b8, 8, SYNDROME)
ENUM(cqe, sop, 0x1c0, 8, WQE)
FIELD(cqe, qpn, 0x1c8, 24)
FIELD(cqe, wqe_counter, 0x1e0, 16)
FIELD(cqe, signature, 0x1f0, 8)
ENUM(cqe, opcode, 0x1f8, 4, CQE)
FIELD(cqe, format, 0x1fc, 2)
FIELD(cqe, solicited, 0x1fe, 1)
FIELD(cqe, owner, 0x1ff, 1)

FORMAT(mini_cqe, 8)
FIELD(mini_cqe, checksum, 0x0, 16)
FIELD(mini_cqe, stridx, 0x10, 16)
FIELD(mini_cqe, byte_cnt, 0x20, 32)

FORMAT(eqe_comp, 28)
FIELD(eqe_comp, cqn, 0xc0, 32)

FORMAT(eqe_qp_srq, 28)
ENUM(eqe_qp_srq, queue_type, 0xa0, 8, QUEUE_TYPE)
FIELD(eqe_qp_srq, qp_srq_n, 0xc0, 32)

FORMAT(eqe_cq_err, 12)
FIELD(eqe_cq_err, cqn, 0x0, 32)
ENUM(eqe_cq_err, syndrome, 0x58, 8, CQ_ERROR)

FORMAT(eqe_port_state, 12)
FIELD(eqe_port_state, port, 0x40, 4)

FORMAT(eqe_cmd, 4)
FIELD(eqe_cmd, vector, 0x0, 32)

FORMAT(eqe_page_req, 8)
FIELD(eqe_page_req, ec_function, 0x0, 16)
FIELD(eqe_page_req, func_id, 0x10, 16)
FIELD(eqe_page_req, num_pages, 0x20, 32)

FORMAT(eqe, 64)
ENUM(eqe, type, 0x8, 8, EQE)
FIELD(eqe, sub_type, 0x18, 8)
VARIANT(eqe, eqe_comp, 0x100, EQE_COMP)
VARIANT(eqe, eqe_cq_err, 0x100, EQE_CQ_ERROR)
VARIANT(eqe, eqe_port_state, 0x100, EQE_PORT_CHANGE)
VARIANT(eqe, eqe_cmd, 0x100, EQE_CMD)
VARIANT(eqe, eqe_page_req, 0x100, EQE_PAGE_REQUEST)
NESTED(eqe, qp_srq, 0x100, eqe_qp_srq) /* shared by many types */
FIELD(eqe, owner, 0x1ff, 1)

FORMAT(wqe_data_seg, 16)
FIELD(wqe_data_seg, byte_count, 0x0, 32)
FIELD(wqe_data_seg, lkey, 0x20, 32)
FIELD(wqe_data_seg, addr, 0x40, 64)

FORMAT(wqe_link_seg, 16)
FIELD(wqe_link_seg, next_wqe_index, 0x10, 16)

/* The last dword asks for a tag, or begins the inline headers. */
FORMAT(wqe_eth_seg, 16)
FIELD(wqe_eth_seg, l4_csum, 0x20, 1)
FIELD(wqe_eth_seg, l3_csum, 0x21, 1)
FIELD(wqe_eth_seg, mss, 0x32, 14)
FIELD(wqe_eth_seg, insert_vlan, 0x60, 1)
FIELD(wqe_eth_seg, inline_hdr_sz, 0x66, 10)
FIELD(wqe_eth_seg, svlan, 0x6f, 1)
FIELD(wqe_eth_seg, vlan_tci, 0x70, 16)

FORMAT(wqe_umr_ctrl_seg, 48)
FIELD(wqe_umr_ctrl_seg, inline_xlt, 0x0, 1)
FIELD(wqe_umr_ctrl_seg, fail_if_free, 0x1, 1)
FIELD(wqe_umr_ctrl_seg, fail_unless_free, 0x2, 1)
FIELD(wqe_umr_ctrl_seg, xlt_offset_en, 0x3, 1)
FIELD(wqe_umr_ctrl_seg, xlt_octowords, 0x20, 16)
FIELD(wqe_umr_ctrl_seg, xlt_offset, 0x30, 16)
FIELD(wqe_umr_ctrl_seg, mkey_mask, 0x40, 64)
FIELD(wqe_umr_ctrl_seg, xlt_offset_47_16, 0x80, 32)

/* What follows the control segment of a UMR. */
FORMAT(wqe_umr, 112)
NESTED(wqe_umr, ctrl, 0x0, wqe_umr_ctrl_seg)
NESTED(wqe_umr, mkc, 0x180, mkc)
NESTED(wqe_umr, data, 0x380, wqe_data_seg)

FORMAT(wqe, 16)
FIELD(wqe, opmod, 0x0, 8)
FIELD(wqe, wqe_index, 0x8, 16)
ENUM(wqe, opcode, 0x18, 8, WQE)
FIELD(wqe, qpn, 0x20, 24)
FIELD(wqe, ds, 0x3a, 6)
FIELD(wqe, fence, 0x58, 3)
FIELD(wqe, signaled, 0x5c, 1)
FIELD(wqe, solicited, 0x5e, 1)
FIELD(wqe, imm, 0x60, 32)
FIELD(wqe, umr_mkey, 0x60, 32)
VARIANT(wqe, wqe_umr, 0x80, WQE_UMR)
VARIANT(wqe, wqe_eth_seg, 0x80, WQE_LSO)

/* A string record and a timestamp record share event_id's place. */
FORMAT(tracer_event, 8)
FIELD(tracer_event, lost, 0x0, 1)
FIELD(tracer_event, timestamp, 0x1, 7)
ENUM(tracer_event, event_id, 0x8, 8, TRACE_ID)
FIELD(tracer_event, tmsn, 0x10, 13)
FIELD(tracer_event, tdsn, 0x1d, 3)
FIELD(tracer_event, string_param, 0x20, 32)
FIELD(tracer_event, timestamp7_0, 0x0, 8)
FIELD(tracer_event, urts, 0x10, 3)
FIELD(tracer_event, timestamp52_40, 0x13, 13)
FIELD(tracer_event, timestamp39_8, 0x20, 32)
