/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * mlx5sim-uverbs: put one request to the kernel, and print its answer
 *
 * rdma-core would refuse or correct most of these itself, so they go to the
 * device file directly.
 */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "handshake.h"
#include "workload.h"

#define PAGE_BYTES 4096
#define ROOM 256 /* for any command or response here */
#define CQE_BYTES 64

static const char usage[] =
    "Usage: mlx5sim-uverbs [OPTION]... REQUEST\n"
    "Put a request to the kernel, and print 'ok' or the error.\n"
    "\n"
    "  context             open the device, declaring the adversarial mode\n"
    "  undeclared-context  the same without the declaration\n"
    "  legacy-context      the same through write()\n"
    "  rc, uc, ud          create a QP of that type\n"
    "  dci, dct            create an RC QP that is flagged as such\n"
    "  cq, srq             create one, with a ring of one page\n"
    "\n"
    "  --entries N    the size to ask of a CQ or an SRQ (default 1)\n"
    DEVICE_USAGE
    "\n"
    "Exit status: 0 for 'ok', 1 if not, 2 for wrong usage.\n";

static const struct mlx5_ib_alloc_ucontext_req_v2 context_request = {
    .total_num_bfregs = 16,
    .max_cqe_version = 1,
};

static unsigned entries = 1;
static uint64_t response[ROOM / sizeof(uint64_t)];

/* The driver's part of a command follows the core's.  Returns an errno. */
static int write_command(int fd, uint32_t command, const void *core,
                         size_t core_size, const void *driver,
                         size_t driver_size)
{
    size_t size = sizeof(struct ib_uverbs_cmd_hdr) + core_size + driver_size;
    struct ib_uverbs_cmd_hdr header = {
        command, size / sizeof(uint32_t), ROOM / sizeof(uint32_t)
    };
    char bytes[ROOM];

    mempcpy(mempcpy(mempcpy(bytes, &header, sizeof(header)), core, core_size),
            driver, driver_size);
    return write(fd, bytes, size) < 0 ? errno : 0;
}

#define WRITE_COMMAND(fd, name, core, driver)                       \
    write_command(fd, IB_USER_VERBS_CMD_##name, &(core), sizeof(core), \
                  &(driver), sizeof(driver))

static uintptr_t new_page(void)
{
    void *page = required(aligned_alloc(PAGE_BYTES, PAGE_BYTES), "malloc");

    return (uintptr_t)memset(page, 0, PAGE_BYTES);
}

static int open_again(const struct ibv_context *context)
{
    char path[PATH_MAX];
    int fd;

    snprintf(path, sizeof(path), "/dev/infiniband/%s",
             context->device->dev_name);
    fd = open(path, O_RDWR);
    require_zero(fd < 0 ? errno : 0, path);
    return fd;
}

static int get_context(struct ibv_pd *pd, unsigned declares)
{
    uint64_t support = 0;
    const struct ib_uverbs_attr attrs[] = {
        { UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, sizeof(support),
          .data = (uintptr_t)&support },
        { UVERBS_ATTR_UHW_IN, sizeof(context_request),
          .data = (uintptr_t)&context_request },
        { UVERBS_ATTR_UHW_OUT, sizeof(response), .data = (uintptr_t)response },
        { GET_CONTEXT_ATTR_FLAGS, sizeof(uint64_t),
          .data = GET_CONTEXT_KNOWS_ADVERSARIAL },
    };
    size_t size = sizeof(attrs) - (declares ? 0 : sizeof(attrs[0]));
    union {
        struct ib_uverbs_ioctl_hdr command;
        char room[ROOM];
    } all = { .command = {
        .length = sizeof(all.command) + size,
        .object_id = UVERBS_OBJECT_DEVICE,
        .method_id = UVERBS_METHOD_GET_CONTEXT,
        .num_attrs = size / sizeof(attrs[0]),
        .driver_id = RDMA_DRIVER_MLX5,
    } };

    memcpy(all.room + sizeof(all.command), attrs, size);
    /* Not through ioctl(), which would add the declaration. */
    if (syscall(SYS_ioctl, open_again(pd->context), RDMA_VERBS_IOCTL, &all)) {
        return errno;
    }
    printf("the mode is %s\n",
           support & CORE_SUPPORT_ADVERSARIAL ? "on" : "off");
    return 0;
}

static int get_legacy_context(struct ibv_pd *pd, unsigned unused)
{
    struct ib_uverbs_get_context core = { .response = (uintptr_t)response };

    return WRITE_COMMAND(open_again(pd->context), GET_CONTEXT, core,
                         context_request);
}

static struct ibv_cq *plain_cq(struct ibv_pd *pd)
{
    return required(ibv_create_cq(pd->context, 1, NULL, NULL, 0),
                    "ibv_create_cq");
}

static int create_qp(struct ibv_pd *pd, unsigned type)
{
    struct ibv_cq *cq = plain_cq(pd);
    struct ibv_qp_init_attr attr = {
        .qp_type = type, .send_cq = cq, .recv_cq = cq, .cap = { 1, 1, 1, 1 },
    };

    return ibv_create_qp(pd, &attr) ? 0 : errno;
}

/* Complete in all else, so that nothing but the flag is there to refuse. */
static int create_flagged_qp(struct ibv_pd *pd, unsigned flag)
{
    struct ibv_srq_init_attr shared = { .attr = { .max_wr = 1, .max_sge = 1 } };
    struct ibv_srq *srq = required(ibv_create_srq(pd, &shared),
                                   "ibv_create_srq");
    uint32_t cq = plain_cq(pd)->handle;
    struct ib_uverbs_create_qp core = {
        .response = (uintptr_t)response,
        .pd_handle = pd->handle,
        .send_cq_handle = cq,
        .recv_cq_handle = cq,
        .srq_handle = srq->handle,
        .is_srq = true,
        .max_send_wr = 1,
        .max_send_sge = 1,
        .qp_type = IBV_QPT_RC,
    };
    struct mlx5_ib_create_qp driver = {
        .buf_addr = new_page(),
        .db_addr = new_page(),
        .sq_wqe_count = 1,
        .flags = flag | MLX5_QP_FLAG_UAR_PAGE_INDEX,
    };

    return WRITE_COMMAND(pd->context->cmd_fd, CREATE_QP, core, driver);
}

static int create_cq(struct ibv_pd *pd, unsigned unused)
{
    struct ib_uverbs_create_cq core = {
        .response = (uintptr_t)response, .cqe = entries, .comp_channel = -1,
    };
    struct mlx5_ib_create_cq driver = {
        .buf_addr = new_page(),
        .db_addr = new_page(),
        .cqe_size = CQE_BYTES,
        .flags = MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX,
    };

    return WRITE_COMMAND(pd->context->cmd_fd, CREATE_CQ, core, driver);
}

static int create_srq(struct ibv_pd *pd, unsigned unused)
{
    struct ib_uverbs_create_srq core = {
        .response = (uintptr_t)response,
        .pd_handle = pd->handle,
        .max_wr = entries,
        .max_sge = 1,
    };
    struct mlx5_ib_create_srq driver = {
        .buf_addr = new_page(), .db_addr = new_page(),
    };

    return WRITE_COMMAND(pd->context->cmd_fd, CREATE_SRQ, core, driver);
}

typedef struct Request {
    const char *name;
    int (*put)(struct ibv_pd *pd, unsigned detail);
    unsigned detail;
} Request;

static const Request requests[] = {
    { "context", get_context, true },
    { "undeclared-context", get_context, false },
    { "legacy-context", get_legacy_context },
    { "rc", create_qp, IBV_QPT_RC },
    { "uc", create_qp, IBV_QPT_UC },
    { "ud", create_qp, IBV_QPT_UD },
    { "dci", create_flagged_qp, MLX5_QP_FLAG_TYPE_DCI },
    { "dct", create_flagged_qp, MLX5_QP_FLAG_TYPE_DCT },
    { "cq", create_cq },
    { "srq", create_srq },
    { }
};

static const Request *parse_request(int argc, char **argv)
{
    const Option known[] = {
        { "entries", .number = &entries, 1, UINT_MAX },
        device_option,
        wait_option,
        { }
    };
    char **words;

    workload_parse(argc, argv, usage, known, &words);
    if (!words || words[1]) {
        errx(EXIT_USAGE, "name one request; see --help");
    }
    for (const Request *request = requests; request->name; request++) {
        if (!strcmp(request->name, words[0])) {
            return request;
        }
    }
    errx(EXIT_USAGE, "unknown request '%s'; see --help", words[0]);
}

int main(int argc, char **argv)
{
    const Request *request = parse_request(argc, argv);
    struct ibv_pd *pd = required(ibv_alloc_pd(workload_open()), "ibv_alloc_pd");
    int error;

    setlinebuf(stdout);
    error = request->put(pd, request->detail);
    printf("%s: %s\n", request->name, error ? strerror(error) : "ok");
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
