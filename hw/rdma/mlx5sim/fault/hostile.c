/*
 * Hostile mode: forging CQEs with no rule from the user
 *
 * Each forgery is written as a rule and parsed like any other, so whatever
 * hostile mode does, its journal can repeat.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "fault/engine.h"

/*
 * Each row is as likely as the next, and so is each choice within a row.  None
 * merely withholds a CQE: any driver hangs then, and that teaches nothing.
 */
static const char *const forgeries[][8] = {
    { /* another kind of completion */
        "edit opcode=RESP_WR_IMM", "edit opcode=RESP_SEND",
        "edit opcode=RESP_SEND_INV", "edit opcode=RESIZE_CQ", "edit opcode=7",
        "edit opcode=SIG_ERR mkey=random", "edit opcode=RESP_ERR",
    },
    { /* for another queue */
        "edit qpn=random", "edit qpn=0", "edit qpn=0xffffff", "edit qpn+=1",
        "edit qpn-=1", "edit qpn=@gsi", "edit user_index=random qpn^=0x800000",
    },
    { /* for another request */
        "edit wqe_counter+=1", "edit wqe_counter-=2", "edit wqe_counter+=3",
        "edit wqe_counter+=512", "edit wqe_counter^=0x8000",
        "edit wqe_counter=random",
    },
    { /* one too many */
        "emit", "emit delay=1ms", "emit wqe_counter+=2",
        "emit wqe_counter=random", "emit opcode=REQ_ERR syndrome=WR_FLUSH_ERR",
    },
    { /* a failure that did not happen */
        "edit opcode=REQ_ERR syndrome=MW_BIND_ERR vendor_syndrome=0x78",
        "edit opcode=REQ_ERR syndrome=WR_FLUSH_ERR vendor_syndrome=0xf9",
        "edit opcode=REQ_ERR syndrome=random vendor_syndrome=random",
    },
    { /* details that a driver may take on trust */
        "edit sop=random", "edit sop=RDMA_READ byte_cnt=random",
        "edit byte_cnt=0xffffffff", "edit user_index=random",
        "edit format=random", "edit qpn=random delay=10us",
    },
};

Rule *mlx5_hostile_trigger(unsigned role)
{
    g_autofree char *text =
        g_strdup_printf("on cqe queue=%s prob=0.25 do drop",
                        mlx5_value_name(SET_ROLE, role));

    return mlx5_rule_parse(text);
}

Rule *mlx5_hostile_forgery(Rule *trigger)
{
    const char *const *row =
        forgeries[next_random(&trigger->random) % G_N_ELEMENTS(forgeries)];
    const char *choice =
        row[next_random(&trigger->random) % g_strv_length((char **)row)];
    g_autofree char *text = g_strconcat("on cqe do ", choice, NULL);

    return mlx5_rule_parse(text);
}
