/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Left empty: kernel.h has the little that the test needs from it. */
